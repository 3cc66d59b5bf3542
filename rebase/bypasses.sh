# shellcheck shell=bash
# A shortcut merges cleanly however the stock code that it stands in for has changed. This compares
# the functions that its Bypasses: field names in the two releases.

BYPASS_DIFF=$CACHE/bypassed.diff

# Prints "PATCH FUNCTION" for each.
bypassed_functions() {
  local name
  series_patches | while read -r name; do
    header_field "$name" Bypasses | tr -d '()' | tr -s ' ,' '\n' |
      awk -v name="$name" 'NF { print name, $1 }'
  done
}

# definitions RELEASE FUNCTION...: see functions.awk.
definitions() (
  cd "$RELEASES/$1"
  shift
  local patterns
  # Each is spelled out, unless it is defined inside its class.
  patterns=$(printf '%s(\n' "$@" && printf '%s\n' "$@" | sed -nE 's/(.*)::.*/class \1\nstruct \1/p')
  {
    grep --recursive --files-with-matches --null --fixed-strings -e "$patterns" \
      --include='*.'{c,cc,cpp,h,hpp,ic} --exclude-dir={extra,mysql-test,router,unittest} ||
      (($? == 1))
  } | sort -z | xargs -0 -r awk -v names="$*" -f "$ROOT/rebase/functions.awk"
)

# definition old|new FUNCTION CUT_FIELDS
definition() {
  awk -F '\t' -v name="$2" '$1 == name' "$WORK/$1.functions" | cut -f "$3"
}

report_bypasses() {
  local bypassed functions name function old new files findings=()
  bypassed=$(bypassed_functions)
  [[ -n $bypassed ]] || return 0
  mapfile -t functions < <(cut -d ' ' -f 2 <<<"$bypassed" | sort -u)
  definitions "$OLD" "${functions[@]}" >"$WORK/old.functions"
  definitions "$NEW" "${functions[@]}" >"$WORK/new.functions"
  : >"$BYPASS_DIFF"
  while read -r name function; do
    old=$(definition old "$function" 3-) new=$(definition new "$function" 3-)
    if [[ -z $old ]]; then
      findings+=("$name: $function is not defined in the old release; correct the header")
    elif [[ -z $new ]]; then
      findings+=("$name: $function is gone")
    elif [[ $old != "$new" ]]; then
      files=$(definition new "$function" 2 | uniq | paste -s -d ' ')
      findings+=("$name: $function changed ($files)")
      diff --unified --label "$OLD $function" --label "$NEW $function" \
        <(echo "$old") <(echo "$new") >>"$BYPASS_DIFF" || (($? == 1))
    fi
  done <<<"$bypassed"

  if ((${#findings[@]} == 0)); then
    printf '\nNo bypassed function changed (%d compared).\n' "${#functions[@]}"
    return
  fi
  printf '\nCheck that these patches still do what the functions that they bypass do:\n'
  printf '  %s\n' "${findings[@]}"
  [[ ! -s $BYPASS_DIFF ]] || echo "The differences are in $BYPASS_DIFF"
}
