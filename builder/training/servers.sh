# shellcheck shell=bash
# The throw-away servers of a training run, and their clients. Each server has a name, which is also
# that of its data directory under the current folder. train_server sets the variables.

training_mysqld() {
  MYSQLD=("$BASE/bin/mysqld" --no-defaults "--datadir=$PWD/$1")
  ((EUID != 0)) || MYSQLD+=(--user=root)
}

# Prints a port that is not in use, below those that the kernel hands out.
unused_port() {
  local port=$((20000 + RANDOM % 10000))
  while grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp{,6}; do
    port=$((port + 1))
  done
  echo "$port"
}

# run_client NAME PROGRAM ARGUMENT...: clients share code with the server, but not its profile.
run_client() {
  LLVM_PROFILE_FILE=/dev/null MYSQL_PWD='' "$BASE/bin/$2" --no-defaults --no-login-paths \
    --host=localhost "--socket=$SOCKETS/$1" --user=root --default-character-set=utf8mb4 "${@:3}"
}

# run_sql NAME [ARGUMENT...]: runs standard input and drops the rows.
run_sql() {
  run_client "$1" mysql "${@:2}" >/dev/null
}

# ask NAME QUERY: prints the rows.
ask() {
  run_client "$1" mysql --skip-column-names --execute "$2"
}

# start_server NAME OPTION...
start_server() {
  local name=$1 deadline=$((SECONDS + PATIENCE))
  training_mysqld "$name"
  PORTS["$name"]=$(unused_port)
  # Without name resolution root, who has no password, can come only through the private socket.
  "${MYSQLD[@]}" "--socket=$SOCKETS/$name" --bind-address=127.0.0.1 "--port=${PORTS[$name]}" \
    --skip-name-resolve --loose-mysqlx=OFF "--secure-file-priv=$PWD/$name" "${@:2}" \
    >>"$LOG" 2>&1 &
  PIDS["$name"]=$!
  until [[ -S $SOCKETS/$name ]] && run_client "$name" mysqladmin ping >/dev/null 2>&1; do
    if ! kill -0 "${PIDS[$name]}" 2>/dev/null || ((SECONDS > deadline)); then
      die "the $name training server did not start." "$(tail -n 10 "$LOG")" "Full log: $LOG"
    fi
    sleep 0.2
  done
}

# stop_server NAME: an instrumented server writes its profile only if this goes well.
stop_server() {
  local name=$1 pid=${PIDS[$1]} deadline=$((SECONDS + PATIENCE)) status=0
  logged "Stopping the $name training server" run_sql "$name" --execute SHUTDOWN
  while kill -0 "$pid" 2>/dev/null; do
    ((SECONDS <= deadline)) ||
      die "the $name training server did not shut down in $PATIENCE s." "Full log: $LOG"
    sleep 0.2
  done
  wait "$pid" || status=$?
  unset "PIDS[$name]"
  ((status == 0)) || die "the $name training server did not shut down cleanly: status $status." \
    "$(tail -n 20 "$LOG")" "Full log: $LOG"
}

kill_servers() {
  local pid
  for pid in "${PIDS[@]}"; do
    { kill -9 "$pid" && wait "$pid"; } 2>/dev/null || true
  done
}

# start_replica SOURCE: starts the server named "replica".
start_replica() {
  start_server replica --server-id=2 --sync-binlog=0 --innodb-flush-log-at-trx-commit=2
  logged "Starting replication" run_sql replica --execute "
    CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ${PORTS[$1]},
      SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1;
    START REPLICA USER = 'copier' PASSWORD = 'training'"
}

# await_replica SOURCE
await_replica() {
  local written errors deadline=$((SECONDS + PATIENCE))
  written=$(ask "$1" 'SELECT @@gtid_executed')
  [[ -n $written ]] || die "the $1 training server gave its replica nothing to apply."
  until [[ $(ask replica "SELECT WAIT_FOR_EXECUTED_GTID_SET('$written', 1)") == 0 ]]; do
    errors=$(ask replica "
      SELECT last_error_message FROM performance_schema.replication_connection_status
      UNION
      SELECT last_error_message FROM performance_schema.replication_applier_status_by_worker
      " 2>&1) || true
    [[ -z $errors ]] || die "the training replica failed." "$errors" "Full log: $LOG"
    ((SECONDS <= deadline)) || die "the training replica did not catch up in $PATIENCE s."
  done
}
