# shellcheck shell=bash
# Makes a data directory on a server's first start, in such a way that a half-made one is never
# taken for a finished one. The image's entrypoint and the systemd unit both use it.

note() {
  printf 'mysql-power: %s\n' "$*" >&2
}

# refuse CAUSE [NEXT_STEP...]
refuse() {
  note "error: $1"
  shift
  (($# == 0)) || printf '  %s\n' "$@" >&2
  exit 1
}

# read_settings MYSQLD OPTION...: checks the configuration, and sets DATADIR and SOCKET.
# shellcheck disable=SC2034 # The entrypoint uses SOCKET.
read_settings() {
  # --validate-config would refuse the variables of components. With the binary log on, even --help
  # creates its index.
  SETTINGS=$("$@" --verbose --help --skip-log-bin --log-error-verbosity=1) ||
    refuse "mysqld does not accept its configuration." "Correct the option that it names above."
  DATADIR=$(setting datadir) SOCKET=$(setting socket)
  DATADIR=${DATADIR%/}
  UNFINISHED=$DATADIR/.unfinished-setup
}

setting() {
  sed -n "s/^$1  *//p" <<<"$SETTINGS" | tail -n 1
}

# data_files [FIND_ACTION...]: all but the names that mysqld --initialize allows to be there.
data_files() {
  find "$DATADIR/" -mindepth 1 -maxdepth 1 ! -name '.*' ! -name lost+found "$@"
}

is_first_start() {
  [[ ! -e $UNFINISHED ]] ||
    refuse "the first start on $DATADIR was killed before it finished, or is still running." \
      "To start again, empty that folder, hidden files included." \
      "To use it as it is, delete $UNFINISHED. Its root account may have no password."
  [[ ! -d $DATADIR/mysql ]]
}

# The folder was empty when the setup began, so all that is in it is the setup's.
undo_setup() {
  kill -KILL -- "-$SETUP_GROUP" 2>/dev/null || true
  # Each of the setup's processes holds this lock until it has ended.
  flock --wait 60 "$UNFINISHED" true
  data_files -exec rm -rf -- {} +
  rm "$UNFINISHED"
  note "error: the setup did not finish. $DATADIR is empty again, and the next start redoes it."
}

# set_up COMMAND...: runs the command that fills DATADIR, and undoes it on an error or a signal.
set_up() {
  local stray
  { mkdir -p "$DATADIR" && [[ -w $DATADIR ]]; } 2>/dev/null ||
    refuse "user $EUID cannot write to $DATADIR." "Make that user its owner."
  stray=$(data_files -print -quit)
  [[ -z $stray ]] || refuse "$DATADIR has no database, but is not empty: it holds $stray." \
    "Empty it, or choose another folder."
  # Fails if another server has begun meanwhile.
  (set -o noclobber && : >"$UNFINISHED")
  sync "$DATADIR"

  # A job with a process group of its own, so that a signal is handled at once and ends all of it.
  set -m
  (
    exec {lock}<>"$UNFINISHED"
    flock "$lock"
    "$@"
    echo finished >&"$lock"
  ) </dev/null &
  SETUP_GROUP=$!
  set +m
  trap undo_setup EXIT
  trap 'exit 1' HUP INT TERM
  wait "$SETUP_GROUP"
  [[ -s $UNFINISHED ]] || refuse "a script that was sourced called exit."
  trap - EXIT
  rm "$UNFINISHED"
  sync "$DATADIR"
}
