# shellcheck shell=bash
# Starts a newly installed server on a throw-away data directory and runs a query.

# try_server BASEDIR: prints the server's description of itself.
try_server() (
  local base=$1 work pid
  # Not under TMPDIR, which may be too long for a socket's path.
  work=$(mktemp -d /tmp/mysql-power.XXXXXX)
  trap '[[ -z ${pid:-} ]] || { kill -9 "$pid" && wait "$pid"; } 2>/dev/null || true; rm -rf "$work"' EXIT
  local server=("$base/bin/mysqld" --no-defaults "--datadir=$work/data" --innodb-flush-method=fsync)
  local client=(--no-defaults "--socket=$work/mysql.sock" --user=root)
  ((EUID != 0)) || server+=(--user=root)

  logged "Making a data directory" "${server[@]}" --initialize-insecure
  "${server[@]}" "--socket=$work/mysql.sock" --skip-networking --loose-mysqlx=OFF >>"$LOG" 2>&1 &
  pid=$!
  local deadline=$((SECONDS + 300))
  until "$base/bin/mysqladmin" "${client[@]}" ping >/dev/null 2>&1; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
      die "the new server did not start." "$(tail -n 10 "$LOG")" "Full log: $LOG"
    fi
    sleep 0.1
  done
  "$base/bin/mysql" "${client[@]}" --skip-column-names \
    --execute "SELECT CONCAT('MySQL ', @@version, ', ', @@version_comment)"
)

explain_how_to_start() {
  local mysqld mysql config user=
  printf -v mysqld %q "$1/bin/mysqld"
  printf -v mysql %q "$1/bin/mysql"
  printf -v config %q "$ROOT/my-perf.cnf"
  ((EUID != 0)) || user=" --user=root"
  cat <<EOT

Make a data directory once (this prints root's first password), start the server, and connect:
  $mysqld --defaults-file=$config --datadir="\$HOME/mysql-data"$user --initialize
  $mysqld --defaults-file=$config --datadir="\$HOME/mysql-data"$user &
  $mysql --no-defaults --user=root --password
EOT
}
