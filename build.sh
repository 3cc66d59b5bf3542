#!/usr/bin/env bash
# Turns the official MySQL release into the patched server. See docs/building.md.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

ROOT=$(cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")" && pwd)
source "$ROOT/builder/common.sh"
source "$ROOT/builder/venv.sh"
source "$ROOT/builder/packages.sh"
source "$ROOT/builder/toolchain.sh"
source "$ROOT/builder/debian.sh"
source "$ROOT/builder/cross.sh"
source "$ROOT/builder/power.sh"
source "$ROOT/builder/release.sh"
source "$ROOT/builder/tree.sh"
source "$ROOT/builder/variant.sh"
source "$ROOT/builder/try_server.sh"
source "$ROOT/builder/tuning.sh"
source "$ROOT/builder/training.sh"
source "$ROOT/builder/package.sh"

usage() {
  cat <<EOT
Usage: ./build.sh [OPTION...] [-- CMAKE_OPTION...]

Gets MySQL $MYSQL_VERSION, applies the series, compiles it and installs it into dist/patched.

  --dev          leave out profile-guided and link-time optimisation, for quick edits
  --train        make a new profile for that optimisation, and install nothing
  --stock        build the release without the series, into dist/stock
  --debug        build with assertions, into dist/patched-debug or dist/stock-debug
  --sanitize     build with ASan and UBSan, into dist/patched-sanitize
  --full         also build X Plugin, Group Replication and every other program and plugin
  --arch ppc64le cross-compile for POWER, into dist/patched-ppc64le or dist/stock-ppc64le
  --cpu NAME     the oldest POWER CPU to run on: power8 (default), power9 or power10
  --tests        also compile the programs that MySQL's test suite needs
  --package      also make a tarball and a .deb, in dist/packages
  --source PATH  take the release from this tarball or folder
  --prefix DIR   install into DIR
  --jobs N       compile N files at once (default: by cores and memory, here $(default_jobs))
  --offline      download and install nothing
  --prepare      stop once mysql-src/ holds the release and the series
  --clean        delete the build trees and the compiler cache, and stop
  --help         show this text

CC and CXX choose another compiler. The cache is $CACHE.
EOT
}

STOCK=0 DEBUG=0 FULL=0 OFFLINE=0 PREPARE=0 CLEAN=0 SOURCE='' PREFIX='' JOBS='' CMAKE_OPTIONS=()
HOST_ARCH=$(uname -m)
ARCH=$HOST_ARCH CPU='' PACKAGE=0 TESTS=0 DEV=0 TRAIN=0 SANITIZE=0

parse_arguments() {
  while (($#)); do
    [[ ! $1 =~ ^--(source|prefix|jobs|arch|cpu)= ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      --dev) DEV=1 ;;
      --train) TRAIN=1 ;;
      --stock) STOCK=1 ;;
      --debug) DEBUG=1 ;;
      --sanitize) SANITIZE=1 DEV=1 ;;
      --full) FULL=1 ;;
      --tests) TESTS=1 ;;
      --package) PACKAGE=1 ;;
      --offline) OFFLINE=1 ;;
      --prepare) PREPARE=1 ;;
      --clean) CLEAN=1 ;;
      --help | -h) usage && exit ;;
      --source | --prefix | --jobs | --arch | --cpu)
        [[ -n ${2:-} && $2 != --* ]] || die "$1 needs a value." "See ./build.sh --help."
        case $1 in
          --source) SOURCE=$(realpath -m -- "$2") ;;
          --prefix) PREFIX=$(realpath -m -- "$2") ;;
          --jobs) JOBS=$2 ;;
          --arch) ARCH=$2 ;;
          --cpu) CPU=$2 ;;
        esac
        shift
        ;;
      --) CMAKE_OPTIONS=("${@:2}") && break ;;
      *) die "unknown option $1." "See ./build.sh --help. CMake options go after --." ;;
    esac
    shift
  done
  JOBS=${JOBS:-$(default_jobs)}
  [[ $JOBS =~ ^[1-9][0-9]*$ ]] || die "--jobs needs a positive number, not $JOBS."
  [[ $CACHE_CAP_GIB =~ ^[1-9][0-9]*$ ]] || die "MYSQL_POWER_CACHE_GIB must be a positive number."
  [[ $ARCH == ppc64le || $ARCH == "$HOST_ARCH" ]] || die "--arch needs ppc64le, not $ARCH."
  [[ $ARCH == ppc64le || -z $CPU ]] || die "--cpu is for POWER only." "Add --arch ppc64le."
  CPU=${CPU:-power8}
  [[ $CPU =~ ^power(8|9|10)$ ]] || die "--cpu needs power8, power9 or power10, not $CPU."
  ((PACKAGE == 0 || STOCK + DEBUG + PREPARE + CLEAN == 0)) ||
    die "--package does not go with --stock, --debug, --prepare or --clean."
  POWER=0 CROSS=0
  [[ $ARCH != ppc64le ]] || POWER=1
  [[ $ARCH == "$HOST_ARCH" ]] || CROSS=1
  ((SANITIZE == 0 || STOCK + DEBUG + TRAIN + CROSS + PACKAGE == 0)) ||
    die "--sanitize does not go with --stock, --debug, --train, --arch or --package."
  ((TRAIN == 0 || STOCK + DEBUG + DEV + CROSS + PACKAGE + ${#PREFIX} == 0)) ||
    die "--train does not go with --stock, --debug, --dev, --arch, --package or --prefix."
}

# Brings mysql-src/ and the variant's copy of it up to date. Prints the stamp for the server.
prepare_source() (
  hold_lock "$CACHE/source.lock" "the source"
  find_release "$SOURCE" "$OFFLINE"
  if ((STOCK)); then
    ((PREPARE)) || sync_source "$RELEASES/$RELEASE"
    echo none
    return
  fi
  prepare_tree
  [[ -z $EDITS ]] || step "mysql-src/ has edits that 'quilt refresh' has not saved: ${EDITS//$'\n'/ }"
  ((PREPARE)) || sync_source "$TREE"
  local untuned=' untuned'
  ((TUNED == 0)) || untuned=''
  echo "$(series_hash)${EDITS:++edits}$untuned"
)

main() {
  parse_arguments "$@"
  mkdir -p "$VARIANTS" "$RELEASES" || die "cannot write to $CACHE." "Set XDG_CACHE_HOME."
  if ((CLEAN)); then
    hold_lock "$CACHE/source.lock" "the source"
    clean_cache
    return
  fi

  local variant=patched stamp
  ((STOCK == 0)) || variant=stock
  ((DEBUG == 0)) || variant+=-debug
  ((SANITIZE == 0)) || variant+=-sanitize
  ((CROSS == 0)) || variant+=-$ARCH
  PREFIX=${PREFIX:-$ROOT/dist/$variant}
  VARIANT_DIR=$VARIANTS/$variant
  hold_lock "$VARIANT_DIR.lock" "the $variant build tree"
  SCRATCH=$VARIANT_DIR/scratch LOG=$VARIANT_DIR/build.log
  rm -rf "$SCRATCH" "$LOG"
  mkdir -p "$SCRATCH"

  ensure_packages "$BUILD_NEEDS" "$OFFLINE"
  ((PACKAGE == 0)) || ensure_packages "$PACKAGE_NEEDS" "$OFFLINE"
  ((SANITIZE == 0)) || ensure_packages "$PROFILING_NEEDS" "$OFFLINE" # Clang's run-time libraries
  if ((TRAIN)); then
    ensure_packages "$PROFILING_NEEDS$TRAINING_NEEDS" "$OFFLINE"
    PREFIX=$SCRATCH/instrumented
    # The programs that run during the build are instrumented too.
    export LLVM_PROFILE_FILE=/dev/null
  fi
  check_cmake
  choose_compiler
  choose_tuning
  if ((PREPARE == 0)); then
    { mkdir -p "$PREFIX" && [[ -w $PREFIX ]]; } 2>/dev/null ||
      die "cannot write to $PREFIX." "Choose another --prefix."
    need_disk "$PREFIX" $((DEBUG + SANITIZE ? 1500 : 500)) "the installed server"
    [[ -f $VARIANT_DIR/build/bin/mysqld ]] || need_disk "$CACHE" $((DEBUG + SANITIZE ? 10000 : 4000)) "the build"
  fi

  stamp=$(prepare_source)
  ((PREPARE == 0)) || return 0
  ((CROSS == 0)) || prepare_cross
  configure "$stamp" "${CMAKE_OPTIONS[@]}"
  ((POWER == 0)) || check_power_configuration "$VARIANT_DIR/build/include/my_config.h"
  compile
  ((POWER == 0)) || check_power_server "$VARIANT_DIR/build/bin/mysqld"
  install_to "$PREFIX"
  trim_cache
  if ((TRAIN)); then
    make_profile "$PREFIX"
    return
  fi

  step "Starting the server"
  local description runnable=$PREFIX
  ((CROSS == 0)) || runnable=$(emulated_basedir "$PREFIX")
  description=$(try_server "$runnable")
  step "Built $description in $SECONDS s. Log: $LOG"
  ((PACKAGE == 0)) || make_packages "$PREFIX" "$ARCH" "$ROOT/dist/packages" "${SYSROOT:-}"
  ((CROSS == 0)) || step "Copy $PREFIX to a POWER machine, or run it here under QEMU"
  explain_how_to_start "$runnable"
}

main "$@"
