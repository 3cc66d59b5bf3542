# shellcheck shell=bash
# The workload that an instrumented server runs to make a profile for the compiler.

source "$ROOT/builder/training/servers.sh"

# shellcheck disable=SC2034 # Used by build.sh.
TRAINING_NEEDS='
  program:sysbench       sysbench                 sysbench
'
TRAINING=$ROOT/builder/training
LEAN_SETTINGS=(--performance-schema=OFF --skip-log-bin --innodb-flush-log-at-trx-commit=2
  --collation-server=utf8mb4_general_ci --innodb-buffer-pool-size=256M)

# Scripts with .lua are the shop's; the others come with sysbench. Deletes go last.
#  script                events threads protocol transport account
EVERYDAY_TRAFFIC='
  oltp_point_select       50000  8  prepared  socket  root
  oltp_point_select       25000  8  text      socket  by_database
  oltp_point_select       10000  4  prepared  tcp     by_database
  oltp_point_select        5000  4  text      tls     by_tls
  oltp_read_only            600  4  prepared  socket  by_database
  oltp_read_only            300  4  text      tcp     by_role
  select_random_points     1500  4  prepared  socket  root
  select_random_ranges     1000  4  prepared  tcp     by_database
  oltp_read_write           400  8  prepared  socket  root
  oltp_read_write           200  8  text      tcp     by_database
  oltp_write_only           500  8  prepared  tcp     by_role
  oltp_update_index        1500  8  prepared  socket  by_database
  oltp_update_non_index    1500  8  text      socket  root
  oltp_insert              1500  8  text      tcp     by_database
  oltp_delete              1500  8  prepared  socket  root
  lookups.lua             30000  4  prepared  tcp     by_database
  lookups.lua             30000  4  text      socket  by_role
  lookups.lua             10000  4  prepared  socket  by_table
  lookups.lua             10000  4  text      tcp     by_table
  lookups.lua              5000  4  prepared  tls     by_tls
  browsing.lua             6000  4  text      tcp     by_database
  browsing.lua             5000  4  prepared  socket  by_role
  browsing.lua             1000  2  text      tls     by_tls
  ordering.lua             1500  8  text      tcp     by_role
  ordering.lua             1500  8  prepared  socket  by_database
  reports.lua               100  2  text      tcp     by_database
  reports.lua                50  2  prepared  socket  root
  sessions.lua             1000  4  text      tcp     by_database
  sessions.lua              500  4  prepared  socket  by_role
  sessions.lua              100  2  text      tls     by_tls
'
SMALL_POOL_TRAFFIC='
  oltp_point_select       10000  8  prepared  socket  root
  oltp_read_write           300  8  prepared  socket  root
  lookups.lua              4000  4  text      socket  by_database
  browsing.lua             1000  4  prepared  tcp     by_database
  ordering.lua              600  4  text      tcp     by_database
  reports.lua                20  2  text      socket  root
'

# training_sysbench NAME SCRIPT ARGUMENT...
training_sysbench() {
  local name=$1 script=$2 data=(--mysql-db=sbtest --tables=2 --table-size=20000)
  # The errors that are meant: a deadlock, and the CHECK that ordering.lua violates.
  local errors=1213
  [[ $script != *.lua ]] || script=$TRAINING/$script data=(--mysql-db=shop) errors+=,3819
  logged "Training with $2 on the $name server" sysbench "$script" --db-driver=mysql "${data[@]}" \
    "--mysql-ignore-errors=$errors" --rand-type=uniform "--rand-seed=$((++SEED))" --verbosity=2 \
    "${@:3}"
}

# send_traffic NAME TABLE
send_traffic() {
  local script events threads protocol transport account options
  while read -r script events threads protocol transport account; do
    [[ -n $script ]] || continue
    events=$(((events * PERCENT + 99) / 100))
    options=("--events=$events" --time=0 "--threads=$threads" "--mysql-user=$account")
    [[ $account == root ]] || options+=(--mysql-password=training)
    [[ $protocol == prepared ]] || options+=(--db-ps-mode=disable)
    [[ $transport != tls ]] || options+=(--mysql-ssl=on)
    if [[ $transport == socket ]]; then
      options+=("--mysql-socket=$SOCKETS/$1")
    else
      options+=(--mysql-host=127.0.0.1 "--mysql-port=${PORTS[$1]}")
    fi
    training_sysbench "$1" "$script" "${options[@]}" run
  done <<<"$2"
}

load_training_data() {
  logged "Making the shop" run_sql "$1" <"$TRAINING/shop.sql"
  logged "Filling the shop" run_sql "$1" shop <"$TRAINING/shop_rows.sql"
  logged "Making accounts" run_sql "$1" <"$TRAINING/accounts.sql"
  training_sysbench "$1" oltp_read_write "--mysql-socket=$SOCKETS/$1" --mysql-user=root prepare
}

maintain_shop() {
  logged "Maintaining the shop" run_sql "$1" shop <"$TRAINING/maintenance.sql"
  logged "Dumping the shop" run_client "$1" mysqldump --single-transaction --routines \
    --set-gtid-purged=OFF --result-file=dump.sql shop
  logged "Making a database" run_sql "$1" --execute 'CREATE DATABASE restored'
  logged "Reloading the dump" run_sql "$1" restored <dump.sql
  logged "Dropping a database" run_sql "$1" --execute 'DROP DATABASE restored'
}

make_data_directories() {
  training_mysqld default
  logged "Making a data directory" "${MYSQLD[@]}" --initialize-insecure
  rm default/auto.cnf # Each copy needs a server_uuid of its own.
  logged "Copying the data directory" cp -a default replica
  logged "Copying the data directory" cp -a default lean
  # For TLS, sysbench reads these names in the current folder.
  cp default/client-{cert,key}.pem .
  cp default/ca.pem cacert.pem
}

# train_server BASEDIR SCRATCH_DIR [PERCENT]: PERCENT scales the traffic, but not the data.
train_server() (
  local BASE PERCENT=${3:-100} PATIENCE=900 SEED=0 SOCKETS='' MYSQLD work=''
  local -A PIDS=() PORTS=()
  BASE=$(realpath -m -- "$1")
  [[ $PERCENT =~ ^[1-9][0-9]*$ ]] || die "training needs a positive percentage, not $PERCENT."
  [[ -x $BASE/bin/mysqld ]] || die "there is no server to train in $BASE."

  trap 'kill_servers; rm -rf "$SOCKETS" "$work"' EXIT
  trap 'exit 130' INT
  { work=$(mktemp -d "$(realpath -m -- "$2")/training.XXXXXX") && cd "$work"; } 2>/dev/null ||
    die "cannot write to $2."
  need_disk "$work" 1500 "training"
  # Not under SCRATCH_DIR, which may be too long for a socket's path.
  SOCKETS=$(mktemp -d /tmp/mysql-power.XXXXXX)
  make_data_directories

  step "Training with the default settings and a replica"
  start_server default
  load_training_data default
  start_replica default
  send_traffic default "$EVERYDAY_TRAFFIC"
  await_replica default
  stop_server replica
  maintain_shop default
  stop_server default

  step "Training with lean settings"
  start_server lean "${LEAN_SETTINGS[@]}"
  load_training_data lean
  send_traffic lean "$EVERYDAY_TRAFFIC"
  stop_server lean

  step "Training with a buffer pool that is smaller than the data"
  start_server lean "${LEAN_SETTINGS[@]}" --innodb-buffer-pool-size=8M \
    --innodb-redo-log-capacity=16M
  send_traffic lean "$SMALL_POOL_TRAFFIC"
  stop_server lean
)
