#!/usr/bin/env bash
# Builds the server if need be, lints, and runs the tests. See docs/testing.md.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")" && pwd)
source "$ROOT/builder/common.sh"
source "$ROOT/builder/venv.sh"
source "$ROOT/builder/packages.sh"

TEST_NEEDS='
  program:git            git                      git
  program:shellcheck     shellcheck               ShellCheck
  program:strace         strace                   strace
  program:gdb            gdb                      gdb
  program:numactl        numactl                  numactl
  program:sysbench       sysbench                 sysbench
  program:clang++-19     clang-19                 clang
  program:powerpc64le-linux-gnu-g++ g++-powerpc64le-linux-gnu gcc-c++-powerpc64le-linux-gnu
'

usage() {
  cat <<EOT
Usage: ./test.sh [--full] [-- PYTEST_ARGUMENT...]

Builds dist/patched if need be, lints, and tests the series against that server.

  --full  also build dist/stock, compare with it instead of with the shortcuts off,
          and try ten times as many random cases
EOT
}

full=0
while (($#)); do
  case $1 in
    --full) full=1 ;;
    --help | -h) usage && exit ;;
    --) shift && break ;;
    *) die "unknown option $1." "See ./test.sh --help." ;;
  esac
  shift
done

cd "$ROOT"
./build.sh >/dev/null
if ((full)); then
  ./build.sh --stock >/dev/null
  export MYSQL_POWER_REFERENCE=$ROOT/dist/stock MYSQL_POWER_SEEDS=1000
fi

LOG=$CACHE/test-setup.log
: >"$LOG"
ensure_packages "$TEST_NEEDS" 0
venv=$(ensure_venv test bench/requirements.txt tests/requirements.txt)
export PATH=$venv/bin:$PATH

step "Linting"
shellcheck --check-sourced build.sh test.sh bench/run .ci/run
ruff check --quiet
ruff format --quiet --diff
clang-format --style=file:mysql-src/.clang-format --dry-run --Werror tests/shims/*.c \
  builder/cmake/precompiled/*.h
mypy

step "Testing"
pytest -q "$@"
