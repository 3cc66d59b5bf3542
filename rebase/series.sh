# shellcheck shell=bash
# Reads the groups of the file 'series' and the fields of the patches' headers.

# The patch that one line of the series names, if any.
line_entry() {
  list_entries - <<<"$1"
}

# Prints "PATCH HEADING" for each patch. A heading is a comment that begins a paragraph.
grouped_patches() {
  local line previous='' heading='' name
  while read -r line; do
    if [[ $line == \#* && -z $previous ]]; then
      read -r heading <<<"${line#\#}"
    else
      name=$(line_entry "$line")
      [[ -z $name ]] || echo "$name $heading"
    fi
    previous=$line
  done < <(sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$ROOT/series" && echo)
}

# A group goes by the first word of its heading.
group_name() {
  local word=${1%%[ :,]*}
  echo "${word,,}"
}

# series_without PATCH...: the file 'series', with every other line as it is.
series_without() {
  local line name
  while IFS= read -r line || [[ -n $line ]]; do
    name=$(line_entry "$line")
    [[ -n $name && " $* " == *" $name "* ]] || printf '%s\n' "$line"
  done <"$ROOT/series"
}

# header_field PATCH FIELD: its value on one line, or one line for each time that it occurs.
header_field() {
  awk -v field="$2:" '
    function flush() { if (inside) print substr(value, 2); inside = 0 }
    { sub(/\r$/, "") }
    /^(--- |diff |Index: )/ { exit }
    !/^[ \t]/ { flush() }
    index($0, field) == 1 { inside = 1; value = ""; $0 = substr($0, length(field) + 1) }
    inside { for (i = 1; i <= NF; i++) value = value " " $i }
    END { flush() }
  ' "$ROOT/patches/$1"
}
