# shellcheck shell=dash
# Runs inside the guest of test_power_kernel.py. It starts the server once for each NUMA policy,
# and records what the kernel says about it.
set -eu

TRACING=/sys/kernel/tracing

# observe NAME SERVER_OPTION...
observe() {
  mkdir "/disk/results/$1"
  cd "/disk/results/$1"
  shift
  : >$TRACING/trace
  # The CPU is on node 1 and the inherited policy names node 0, so no two policies look alike.
  MALLOC_CONF=stats_print:true,stats_print_opts:dablxeh numactl --cpunodebind=1 --membind=0 \
    /disk/server/bin/mysqld --no-defaults --user=root --datadir=/disk/data --tmpdir=/disk \
    --pid-file=/tmp/pid --skip-networking --performance-schema=OFF --innodb-buffer-pool-size=128M \
    --innodb-flush-method=O_DIRECT "$@" >log 2>&1 &
  server=$!
  until [ -e /tmp/pid ]; do
    kill -0 $server || { cat log && exit 1; }
    sleep 1
  done

  /disk/server/bin/mysql --no-defaults --user=root --skip-column-names </disk/work.sql >answers
  cat /proc/$server/numa_maps >numa_maps
  kill $server
  wait $server
  cat $TRACING/trace >aio_trace
}

cat /proc/cpuinfo >/disk/results/cpuinfo
numactl --hardware >/disk/results/nodes
echo 1 >$TRACING/events/syscalls/sys_exit_io_submit/enable

observe interleave --power-numa-policy=INTERLEAVE --innodb-numa-interleave=OFF
observe local --power-numa-policy=LOCAL --innodb-numa-interleave=OFF
observe inherit --innodb-numa-interleave=OFF
observe default
mv /disk/data /disk/results
