# shellcheck shell=bash
# Python virtual environments in the cache. Source this file.

# Prints the first Python that is new enough and can make an environment.
find_python() {
  local candidate
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.{14..9}; do
    if "$candidate" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: Python 3.9 or later with its venv module is needed" \
    "(apt: python3-venv, dnf: python3.11), or set PYTHON" >&2
  return 1
}

# ensure_venv NAME REQUIREMENTS_FILE...
# Prints the path of an environment that holds the listed packages, and makes it on first use.
# The files must list every package, since dependencies are checked but not resolved.
ensure_venv() {
  local name=$1 python key venv
  shift
  python=$(find_python) || return
  key=$(
    set -o pipefail
    { "$python" -c 'import sys; print(sys.base_prefix, sys.version)' && cat -- "$@"; } | sha256sum
  ) || return
  venv=${XDG_CACHE_HOME:-$HOME/.cache}/mysql-power/venvs/$name-${key:0:16}

  # An environment cannot be renamed into place, so a marker written last says that it is whole.
  if [[ ! -e $venv/.complete ]]; then
    mkdir -p -- "${venv%/*}" || return
    (
      flock 9 || exit
      [[ -e $venv/.complete ]] && exit
      echo "Installing Python packages into $venv"
      local file requirements=()
      for file; do requirements+=(--requirement "$file"); done
      export PIP_DISABLE_PIP_VERSION_CHECK=1
      "$python" -m venv --clear "$venv" &&
        "$venv/bin/python" -m pip install --quiet --no-deps "${requirements[@]}" &&
        "$venv/bin/python" -m pip check &&
        touch "$venv/.complete"
    ) 9>"$venv.lock" >&2 || {
      echo "error: could not install the Python packages of $*" >&2
      [[ $(uname -m) != ppc64le ]] ||
        echo "On POWER, pip needs gcc and Python's headers (apt: python3-dev)." >&2
      return 1
    }
  fi
  echo "$venv"
}
