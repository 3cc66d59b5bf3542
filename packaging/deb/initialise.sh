#!/usr/bin/env bash
# initialise.sh MYSQLD OPTION...: makes the service's data directory, unless it has one.
set -euo pipefail
shopt -s inherit_errexit

source "$(dirname -- "${BASH_SOURCE[0]}")/../first_start.sh"

fill_datadir() {
  local statements=$DATADIR/.first-statements.sql
  note "Making a new database in $DATADIR"
  # ALTER USER would need the plugin, and --initialize loads none.
  echo "UPDATE mysql.user SET plugin = 'auth_socket' WHERE user = 'root'; COMMIT;" >"$statements"
  "$@" --initialize-insecure "--init-file=$statements"
  rm "$statements"
}

read_settings "$@"
if is_first_start; then set_up fill_datadir "$@"; fi
