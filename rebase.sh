#!/usr/bin/env bash
# Carries the series to another MySQL release, exports it and lists it. See docs/rebasing.md.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

ROOT=$(cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")" && pwd)
source "$ROOT/builder/common.sh"
source "$ROOT/builder/packages.sh"
source "$ROOT/builder/release.sh"
source "$ROOT/builder/tree.sh"
source "$ROOT/rebase/series.sh"
source "$ROOT/rebase/target.sh"
source "$ROOT/rebase/repository.sh"
source "$ROOT/rebase/merge.sh"
source "$ROOT/rebase/bypasses.sh"
source "$ROOT/rebase/install.sh"
source "$ROOT/rebase/export.sh"
source "$ROOT/rebase/catalogue.sh"

REBASE_NEEDS='
  program:git            git                      git
  program:quilt          quilt                    quilt
  program:patch          patch                    patch
  program:rsync          rsync                    rsync
  program:curl           curl                     curl
'

usage() {
  cat <<EOT
Usage: ./rebase.sh VERSION | --source PATH [OPTION...]
       ./rebase.sh --continue | --skip | --abort
       ./rebase.sh --export DIR [--part GROUP]
       ./rebase.sh --docs

Carries the series from MySQL $MYSQL_VERSION to another release, with git's three-way merge.

  VERSION           download this release
  --source PATH     take it from this tarball or folder
  --sha256 SUM      accept a new tarball if it has this checksum
  --signature FILE  accept it if this is its signature, made with
  --key FILE        this OpenPGP public key
  --check           only report what would happen to each patch
  --verify          afterwards, build and test the result with ./test.sh

  --continue        go on after resolving a conflict
  --skip            go on without the patch that is in conflict
  --abort           give up; nothing has been changed

  --export DIR      write the series into DIR as a flat, numbered set
  --part GROUP      only this group of the file 'series' and those above it
  --docs            rewrite the list in docs/patches.md from the patches' headers

The exit status is 2 after a conflict and 1 after an error.
EOT
}

ACTION=start VERSION='' SOURCE='' SHA256='' SIGNATURE='' KEY='' VERIFY=0 EXPORT='' PART=''

# The options that each action takes.
declare -A TAKES=(
  [start]='VERSION --source --sha256 --signature --key --verify'
  [check]='VERSION --source --sha256 --signature --key'
  [continue]=--verify [skip]=--verify [abort]='' [export]=--part [docs]=''
)

parse_arguments() {
  local given=() option
  while (($#)); do
    [[ ! $1 =~ ^--(source|sha256|signature|key|export|part)= ]] ||
      set -- "${1%%=*}" "${1#*=}" "${@:2}"
    option=$1
    case $1 in
      --check | --continue | --skip | --abort | --docs) ;;
      --verify) VERIFY=1 ;;
      --help | -h) usage && exit ;;
      --source | --sha256 | --signature | --key | --export | --part)
        [[ -n ${2:-} && $2 != --* ]] || die "$1 needs a value." "See ./rebase.sh --help."
        case $1 in
          --source) SOURCE=$(realpath -m -- "$2") ;;
          --sha256) SHA256=${2,,} ;;
          --signature) SIGNATURE=$(realpath -m -- "$2") ;;
          --key) KEY=$(realpath -m -- "$2") ;;
          --export) EXPORT=$(realpath -m -- "$2") ;;
          --part) PART=${2,,} ;;
        esac
        shift
        ;;
      -*) die "unknown option $1." "See ./rebase.sh --help." ;;
      *)
        is_version "$1" || die "$1 is not a version such as $MYSQL_VERSION." \
          "A tarball or folder goes after --source."
        [[ -z $VERSION ]] || die "two versions were given." "Name only the one to go to."
        VERSION=$1 option=VERSION
        ;;
    esac
    shift
    if [[ $ACTION == start && $option =~ ^--(check|continue|skip|abort|docs|export)$ ]]; then
      ACTION=${option#--}
    else
      given+=("$option")
    fi
  done
  for option in "${given[@]}"; do
    [[ " ${TAKES[$ACTION]} " != *" $option "* ]] || continue
    [[ $ACTION != start ]] || die "$option needs --export." "See ./rebase.sh --help."
    die "$option does not go with --$ACTION." "See ./rebase.sh --help."
  done
}

# All of a rebase in progress is in WORK. It is one once this file exists.
in_progress() {
  [[ -f $WORK/settings ]]
}

require_progress() {
  in_progress || die "no rebase is in progress." "Start one with ./rebase.sh VERSION."
}

fingerprint() {
  echo "$(series_hash)-$MYSQL_VERSION-$MYSQL_SHA256"
}

# Sets OLD and NEW to the names of the two releases, and loads them and the series into git.
begin() {
  local target
  check_series
  target=$(get_target)
  read -r NEW NEW_SHA256 <<<"$target"
  SOURCE_OPTION='./build.sh --prepare --source' find_release '' 0
  OLD=$RELEASE
  [[ $ACTION == check ]] || refuse_unsaved_edits
  step "Merging $(series_patches | wc -l) patches from MySQL $OLD onto $NEW"
  create_repository
}

check() {
  begin
  merge_remaining
  report_bypasses
  ! grep -q '^conflict' "$WORK/results" || exit 2
}

start() {
  ! in_progress || die "a rebase is already in progress." \
    "Go on with ./rebase.sh --continue or --skip, or give it up with --abort."
  rm -rf "$WORK"
  mkdir "$WORK"
  echo '*' >"$WORK/.gitignore"
  begin
  ((VERIFY == 0)) || touch "$WORK/verify"
  echo "$(fingerprint) $OLD $NEW $NEW_SHA256" >"$WORK/settings"
  finish
}

resume() {
  local started_with
  require_progress
  read -r started_with OLD NEW NEW_SHA256 <"$WORK/settings"
  [[ $started_with == "$(fingerprint)" ]] ||
    die "patches/, series or release.conf changed after this rebase began." \
      "Undo that change, or copy what you need from .rebase/tree/, --abort and start again."
  [[ -d $RELEASES/$OLD && -d $RELEASES/$NEW ]] ||
    die "the releases of this rebase are no longer in $RELEASES." \
      "Copy what you need from .rebase/tree/, --abort and start again."
  refuse_unsaved_edits
  if [[ $ACTION == skip ]]; then skip_conflict; else accept_resolution; fi
  finish
}

finish() {
  merge_remaining
  report_bypasses
  install_result
}

# A subshell, so that the lock is free again when --verify builds.
under_lock() (
  hold_lock "$CACHE/source.lock" "the source"
  trap 'in_progress || rm -rf "$WORK"' EXIT
  "$@"
)

abort() {
  require_progress
  rm "$WORK/settings"
  step "Gave up the rebase. patches/, series and release.conf are as they were."
}

main() {
  parse_arguments "$@"
  [[ $ACTION != start && $ACTION != check ]] || check_target_options
  [[ $ACTION != export ]] || { export_series "$EXPORT" "$PART"; return; }
  mkdir -p "$RELEASES" || die "cannot write to $CACHE." "Set XDG_CACHE_HOME."
  LOG=$CACHE/rebase.log
  : >"$LOG"
  ensure_packages "$REBASE_NEEDS${SIGNATURE:+$SIGNATURE_NEEDS}" 0
  # A git hook that runs this script points git at its own repository.
  # shellcheck disable=SC2046 # One name a word.
  unset $(git rev-parse --local-env-vars)

  WORK=$ROOT/.rebase
  [[ $ACTION != check ]] || WORK=$(mktemp -d "$CACHE/check.XXXXXX")
  SCRATCH=$WORK/scratch
  case $ACTION in
    docs) write_catalogue ;;
    start | check | abort) under_lock "$ACTION" ;;
    continue | skip)
      ((VERIFY == 0)) || ! in_progress || touch "$WORK/verify"
      [[ ! -e $WORK/verify ]] || VERIFY=1
      under_lock resume
      ;;
  esac
  ((VERIFY == 0)) || "$ROOT/test.sh" ||
    die "the series is rebased, but does not build or fails its tests." \
      "Mend it with quilt in mysql-src/ (docs/patches.md), and run ./test.sh."
}

main "$@"
