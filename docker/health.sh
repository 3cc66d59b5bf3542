#!/usr/bin/env bash
# The image's health check. The temporary server of a first start answers on the same socket as the
# final one, so the entrypoint, which sources this file, names the socket only after the setup.

FINAL_SOCKET_FILE=${TMPDIR:-/tmp}/mysql-power.final-socket

forget_final_server() {
  rm -f "$FINAL_SOCKET_FILE"
}

announce_final_server() {
  echo "$1" >"$FINAL_SOCKET_FILE" || note "warning: the health check needs to write that file."
}

# A refused login counts as an answer. The account is a locked one, so that no real account runs up
# failed logins.
server_answers() {
  mysqladmin --no-defaults --protocol=socket "--socket=$1" --user=mysql.sys --connect-timeout=5 \
    ping &>/dev/null
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  [[ -f $FINAL_SOCKET_FILE ]] || { echo "The server is being set up." && exit 1; }
  server_answers "$(<"$FINAL_SOCKET_FILE")" || { echo "The server does not answer." && exit 1; }
fi
