#!/usr/bin/env bash
# The image's entrypoint. It takes the official mysql image's settings; see docs/packages.md.
set -euo pipefail
shopt -s inherit_errexit

HERE=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
source "$HERE/../packaging/first_start.sh"
source "$HERE/health.sh"
source "$HERE/environment.sh"
source "$HERE/setup.sh"

starts_server() {
  local argument
  [[ $1 == mysqld ]] || return
  for argument; do
    [[ ! $argument =~ ^(--help|-\?|--version|-V|--print-defaults|--validate-config)$ ]] || return
  done
}

give_folders_to_mysql() {
  local folder
  mkdir -p "$DATADIR"
  find "$DATADIR/" ! -user mysql -exec chown --no-dereference mysql: {} +
  for folder in "$(dirname -- "$SOCKET")" "$(dirname -- "$(setting pid-file)")" \
    "$(setting secure-file-priv)"; do
    [[ $folder == /* ]] || continue
    mkdir -p "$folder"
    # One that all may write to, such as /tmp, stays root's.
    find "$folder/" -maxdepth 0 ! -perm -o=w ! -user mysql -exec chown mysql: {} +
  done
}

main() {
  [[ ${1:--} != -* ]] || set -- mysqld "$@"
  starts_server "$@" || exec "$@"

  forget_final_server
  read_settings "$@"
  # Before root is given up, because a secret's file may be readable by root alone.
  if is_first_start; then read_environment; fi
  if ((EUID == 0)); then
    give_folders_to_mysql
    HOME=$DATADIR exec setpriv --reuid=mysql --regid=mysql --init-groups "$BASH" "$0" "$@"
  fi
  if is_first_start; then set_up fill_datadir "$@"; fi

  unset MYSQL_ROOT_PASSWORD MYSQL_PASSWORD
  announce_final_server "$SOCKET"
  exec "$@"
}

main "$@"
