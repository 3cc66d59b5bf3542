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
  program:clang++-19     clang-19                 clang
  program:patchelf       patchelf                 patchelf
  program:zstd           zstd                     zstd
  program:bzip2          bzip2                    bzip2
  program:xz             xz-utils                 xz
  program:gpg            gpg                      gnupg2
  program:gpg-agent      gpg-agent                gnupg2
  program:gpgv           gpgv                     gnupg2
  file:/usr/share/zoneinfo/UTC tzdata             tzdata
  module:libmariadb      libmariadb-dev           mariadb-connector-c-devel
  module:nlohmann_json   nlohmann-json3-dev       json-devel
  program:powerpc64le-linux-gnu-g++ g++-powerpc64le-linux-gnu gcc-c++-powerpc64le-linux-gnu
'
# Debian has no sysbench for POWER, where its tests are skipped.
[[ $(uname -m) == ppc64le ]] || TEST_NEEDS+='program:sysbench sysbench sysbench'
FULL_TEST_NEEDS='
  program:buildah        buildah                  buildah
  program:mmdebstrap     mmdebstrap               mmdebstrap
  program:systemd-analyze systemd                 systemd
  program:ip             iproute2                 iproute
  program:mvn            maven                    maven
'

# Tests that trace, measure or preload into the server, start it very often, or need none of it.
NATIVE_ONLY=(tests/bench tests/test_{aio,contention,memory,numa,planted_faults,product,series}.py
  tests/test_{build,rebase}_*.py tests/test_{entrypoint,training}.py)
# Tests that measure or preload into the server, exhaust its stack, or need none of it.
UNSANITIZED=(tests/mtr tests/bench tests/test_{aio,deep_statements,memory,numa,product,series}.py
  tests/test_{build,power,rebase}_*.py tests/test_{entrypoint,packages,training}.py)

usage() {
  cat <<EOT
Usage: ./test.sh [--dev] [--full] [--debug | --sanitize] [--arch ppc64le] [-- PYTEST_ARGUMENT...]

Builds dist/patched if need be, lints, and tests the series against that server.

  --dev           test a server that is built without tuning, which is quicker
  --full          build every plugin, compare with dist/stock, run every test at its long size,
                  and run MySQL's own suites; then, unless a part was chosen, go on to a debug
                  server and a sanitized one; this takes some hours
  --debug         test a server that is built with assertions
  --sanitize      test a server that is built with ASan and UBSan
  --arch ppc64le  test the cross-built server under QEMU
EOT
}

full=0 variant=patched emulated=0 build_options=()
while (($#)); do
  case $1 in
    --dev) build_options+=(--dev) ;;
    --full) full=1 build_options+=(--full) ;;
    --debug) variant+=-debug build_options+=(--debug) ;;
    --sanitize) variant+=-sanitize build_options+=(--sanitize) ;;
    --arch)
      [[ ${2:-} == ppc64le ]] || die "--arch needs the value ppc64le."
      [[ $(uname -m) == ppc64le ]] || emulated=1 build_options+=(--arch ppc64le)
      shift
      ;;
    --help | -h) usage && exit ;;
    --) shift && break ;;
    *) die "unknown option $1." "See ./test.sh --help." ;;
  esac
  shift
done

cd "$ROOT"
goes_on=0
if ((full && !emulated && $# == 0)) && [[ $variant == patched ]]; then
  goes_on=1
fi
if ((emulated)); then
  ./build.sh --dev --tests --prefix "$CACHE/native-tools" >/dev/null # For MySQL's own suite
elif [[ $variant != *-sanitize ]]; then
  build_options+=(--tests)
fi
./build.sh "${build_options[@]}" >/dev/null
if ((full)); then
  ./build.sh --stock --full >/dev/null
  export MYSQL_POWER_REFERENCE=$ROOT/dist/stock MYSQL_POWER_FULL=1
fi

LOG=$CACHE/test-setup.log
: >"$LOG"
((full == 0)) || TEST_NEEDS+=$FULL_TEST_NEEDS
ensure_packages "$TEST_NEEDS" 0
venv=$(ensure_venv test bench/requirements.txt tests/requirements.txt)
export PATH=$venv/bin:$PATH

if ((emulated)); then
  export MYSQL_POWER_BASEDIR=$CACHE/variants/$variant-ppc64le/emulated
  set -- "${NATIVE_ONLY[@]/#/--ignore=}" "$@"
else
  export MYSQL_POWER_BASEDIR=$ROOT/dist/$variant
fi
[[ $variant != *-sanitize ]] || set -- "${UNSANITIZED[@]/#/--ignore=}" "$@"

step "Linting"
shellcheck --check-sourced build.sh rebase.sh test.sh bench/run .ci/run \
  tests/power/*.sh docker/{entrypoint,health}.sh packaging/mysql-power-bench \
  packaging/deb/{initialise.sh,postinst,prerm,postrm,mysql-power}
ruff check --quiet
ruff format --quiet --diff
find bench builder tests -name '*.[ch]' -print0 -o -name '*.cc' -print0 |
  xargs -0 clang-format --style=file:mysql-src/.clang-format --dry-run --Werror
mypy

step "Testing"
pytest -q "$@"
if ((goes_on)); then
  ./test.sh --debug -- tests/mtr -k 'innodb or locks'
  unset MYSQL_POWER_REFERENCE MYSQL_POWER_FULL
  ./test.sh --debug -- tests/test_{leaf_map,scaling,snapshots,concurrency}.py
  ./test.sh --sanitize
fi
