# shellcheck shell=bash
# Reads and checks the variables that shape a first start.

# read_variable NAME: exports it, with the content of the file NAME_FILE if that is set.
read_variable() {
  local file_variable=$1_FILE value=${!1:-}
  local file=${!file_variable:-}
  if [[ -n $file ]]; then
    [[ -z $value ]] || refuse "both $1 and $file_variable are set." "Set only one of them."
    [[ -r $file && ! -d $file ]] || refuse "$file_variable names $file, which cannot be read."
    # An editor's byte order mark and last line ending are not part of the value.
    value=$(<"$file")
    value=${value#$'\xEF\xBB\xBF'}
    value=${value%$'\r'}
  fi
  export "$1=$value"
  unset "$file_variable"
}

read_environment() {
  local name
  for name in MYSQL_{ROOT_PASSWORD,ROOT_HOST,DATABASE,USER,PASSWORD}; do
    read_variable "$name"
  done
  MYSQL_ROOT_HOST=${MYSQL_ROOT_HOST:-%}
  [[ -n $MYSQL_ROOT_PASSWORD${MYSQL_RANDOM_ROOT_PASSWORD:-}${MYSQL_ALLOW_EMPTY_PASSWORD:-} ]] ||
    refuse "the database is new, and root's password is not set." \
      "Set MYSQL_ROOT_PASSWORD, MYSQL_RANDOM_ROOT_PASSWORD or MYSQL_ALLOW_EMPTY_PASSWORD."
  [[ $MYSQL_USER != root ]] || refuse "MYSQL_USER is for an account other than root." \
    "Unset it. Root's password comes from MYSQL_ROOT_PASSWORD."
}
