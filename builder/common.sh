# shellcheck shell=bash
# Messages, the log and locks. Sourced with ROOT set to the repository.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/mysql-power
LOG=/dev/null

step() {
  printf '==> %s\n' "$*" | tee -a "$LOG" >&2
}

# die CAUSE [NEXT_STEP...]
die() {
  {
    printf 'error: %s\n' "$1"
    shift
    (($# == 0)) || printf '%s\n' "$@" | sed 's/^/  /'
  } | tee -a "$LOG" >&2
  exit 1
}

# logged WHAT COMMAND...: runs a command quietly, and shows the end of its output if it fails.
logged() {
  local what=$1
  shift
  printf '$ %s\n' "$*" >>"$LOG"
  "$@" >>"$LOG" 2>&1 || die "$what failed." "$(tail -n 20 "$LOG")" "Full log: $LOG"
}

# hold_lock FILE WHAT: waits for the lock and keeps it until this (sub)shell exits.
hold_lock() {
  local descriptor
  exec {descriptor}>>"$1"
  flock --nonblock "$descriptor" && return
  step "Waiting for another build that uses $2"
  flock "$descriptor"
}

# need_disk FOLDER MEBIBYTES WHAT
need_disk() {
  local free
  free=$(df --output=avail --block-size=1M -- "$1" | tail -n 1)
  ((free >= $2)) || die "too little disk space for $3: $1 has $((free)) MiB free and needs $2." \
    "Free some, or move the cache with XDG_CACHE_HOME; ./build.sh --clean empties it."
}

# version_at_least HAVE NEED
version_at_least() {
  printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet
}

# The entries of a list file, without comments, blank lines, carriage returns or a byte order mark.
list_entries() {
  sed -E '1s/^\xEF\xBB\xBF//; s/(^|[[:space:]])#.*//; s/^[[:space:]]+|[[:space:]]+$//g; /^$/d' "$1" |
    awk 1
}

# shellcheck source=/dev/null
source <(list_entries "$ROOT/release.conf")
