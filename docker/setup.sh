# shellcheck shell=bash
# Fills a new data directory: time zones, accounts and the user's init files.

INIT_FOLDER=${MYSQL_POWER_INIT_FOLDER:-/docker-entrypoint-initdb.d}
LOGIN_PASSWORD=''

sql_string() {
  local text=${1//\\/\\\\}
  printf "'%s'" "${text//\'/\'\'}"
}

sql_name() {
  printf '\140%s\140' "${1//\`/\`\`}"
}

# The password as an option file, which keeps it off the command line.
login_options() {
  local text=${LOGIN_PASSWORD//\\/\\\\}
  text=${text//\"/\\\"}
  printf '[client]\npassword="%s"\n' "${text//$'\n'/\\n}"
}

root_client() {
  mysql --defaults-extra-file=<(login_options) --protocol=socket "--socket=$SOCKET" --user=root \
    --host=localhost --default-character-set=utf8mb4 "$@"
}

# Runs standard input in the mode that sql_string assumes, whatever the server's own is.
run_own_sql() {
  root_client --binary-mode --init-command="SET sql_mode = '', autocommit = 1" "$@"
}

# Scripts that were written for the official image call this by name.
# shellcheck disable=SC2120
docker_process_sql() {
  root_client --comments ${MYSQL_DATABASE:+"--database=$MYSQL_DATABASE"} "$@"
}

start_temporary_server() {
  "$@" --skip-networking --loose-mysqlx=OFF --default-time-zone=SYSTEM &
  TEMPORARY_SERVER=$!
  until server_answers "$SOCKET"; do
    kill -0 "$TEMPORARY_SERVER" 2>/dev/null || refuse "the temporary server did not start."
    sleep 0.2
  done
}

stop_temporary_server() {
  kill "$TEMPORARY_SERVER"
  wait "$TEMPORARY_SERVER"
}

load_time_zones() {
  note "Loading the time zones"
  # It warns of each file there that is not a zone.
  { echo 'SET sql_log_bin = 0;' && mysql_tzinfo_to_sql /usr/share/zoneinfo 2>/dev/null; } |
    run_own_sql mysql
}

secure_root() {
  local password remote
  if [[ -n ${MYSQL_RANDOM_ROOT_PASSWORD:-} ]]; then
    MYSQL_ROOT_PASSWORD=$(head -c 24 /dev/urandom | base64)
    note "GENERATED ROOT PASSWORD: $MYSQL_ROOT_PASSWORD"
  fi
  password=$(sql_string "$MYSQL_ROOT_PASSWORD") remote=root@$(sql_string "$MYSQL_ROOT_HOST")
  {
    # A replica has a root of its own.
    echo "SET sql_log_bin = 0; ALTER USER root@localhost IDENTIFIED BY $password;"
    [[ $MYSQL_ROOT_HOST == localhost ]] ||
      echo "CREATE USER $remote IDENTIFIED BY $password; GRANT ALL ON *.* TO $remote WITH GRANT OPTION;"
  } | run_own_sql
  LOGIN_PASSWORD=$MYSQL_ROOT_PASSWORD
}

# In a GRANT, _ and % match other databases too, unless partial_revokes is on.
grant_pattern() {
  local literal name=$1
  literal=$(run_own_sql --skip-column-names <<<'SELECT @@partial_revokes')
  if [[ $literal == 0 ]]; then
    name=${name//\\/\\\\} name=${name//_/\\_} name=${name//%/\\%}
  fi
  sql_name "$name"
}

create_database_and_user() {
  local account pattern
  if [[ -n $MYSQL_DATABASE ]]; then
    note "Creating the database $MYSQL_DATABASE"
    run_own_sql <<<"CREATE DATABASE IF NOT EXISTS $(sql_name "$MYSQL_DATABASE")"
  fi
  if [[ -z $MYSQL_USER || -z $MYSQL_PASSWORD ]]; then
    [[ -z $MYSQL_USER$MYSQL_PASSWORD ]] ||
      note "warning: no user is created, as that needs both MYSQL_USER and MYSQL_PASSWORD."
    return
  fi
  note "Creating the user $MYSQL_USER"
  account="$(sql_string "$MYSQL_USER")@'%'"
  run_own_sql <<<"CREATE USER $account IDENTIFIED BY $(sql_string "$MYSQL_PASSWORD")"
  [[ -n $MYSQL_DATABASE ]] || return 0
  pattern=$(grant_pattern "$MYSQL_DATABASE")
  run_own_sql <<<"GRANT ALL ON $pattern.* TO $account"
}

run_init_script() {
  local script=$1
  # The shell cannot read a script that was saved on Windows, so it gets a copy.
  if [[ $(head -n 1 "$1") == *$'\r' ]]; then
    script=$(mktemp)
    sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$1" >"$script"
    chmod u+x "$script"
  fi
  if [[ -x $1 ]]; then
    "$script"
  else
    set +u
    # shellcheck source=/dev/null
    source "$script"
    set -euo pipefail
  fi
}

run_init_files() {
  local init_file
  [[ ! -d $INIT_FOLDER || (-r $INIT_FOLDER && -x $INIT_FOLDER) ]] ||
    refuse "user $EUID cannot read $INIT_FOLDER."
  for init_file in "$INIT_FOLDER"/*; do
    [[ -e $init_file || -L $init_file ]] || continue
    note "Init file $init_file"
    case $init_file in
      *.sh) run_init_script "$init_file" ;;
      *.sql) docker_process_sql <"$init_file" ;;
      *.sql.gz) gzip -dc <"$init_file" | docker_process_sql ;;
      *.sql.bz2) bzip2 -dc <"$init_file" | docker_process_sql ;;
      *.sql.xz) xz -dc <"$init_file" | docker_process_sql ;;
      *.sql.zst) zstd -dc <"$init_file" | docker_process_sql ;;
      *) note "warning: $init_file is ignored. It is neither .sh nor .sql, plain or compressed." ;;
    esac
  done
}

# fill_datadir MYSQLD OPTION...
fill_datadir() {
  note "Making a new database in $DATADIR"
  "$@" --initialize-insecure --default-time-zone=SYSTEM --autocommit=ON
  start_temporary_server "$@"
  [[ -n ${MYSQL_INITDB_SKIP_TZINFO:-} ]] || load_time_zones
  secure_root
  create_database_and_user
  run_init_files
  [[ -z ${MYSQL_ONETIME_PASSWORD:-} ]] ||
    run_own_sql <<<"SET sql_log_bin = 0; ALTER USER root@$(sql_string "$MYSQL_ROOT_HOST") PASSWORD EXPIRE"
  stop_temporary_server
  note "MySQL init process done. Ready for start up."
}
