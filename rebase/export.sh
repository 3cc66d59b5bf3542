# shellcheck shell=bash
# Writes the series, or its first groups, as numbered files in one folder, for a distribution.

# patches_through GROUP: the patches of that group and of all above it.
patches_through() {
  local name heading group names=() groups=() count=0
  while read -r name heading; do
    names+=("$name") group=$(group_name "$heading")
    [[ " ${groups[*]} " == *" $group "* ]] || groups+=("$group")
    [[ $group != "$1" ]] || count=${#names[@]}
  done < <(grouped_patches)
  ((count)) || die "the file 'series' has no group $1." "Its groups are: ${groups[*]}"
  printf '%s\n' "${names[@]:0:count}"
}

# export_series FOLDER [GROUP]: also prints the lines for an rpm spec.
export_series() {
  local folder=$1 names name file number=0
  check_series
  if [[ -n $2 ]]; then names=$(patches_through "$2"); else names=$(series_patches); fi
  [[ ! -e $folder || (-d $folder && -z $(ls -A "$folder")) ]] ||
    die "$folder is not an empty folder." "Export into a new one."
  { mkdir -p "$folder" && : >"$folder/series"; } 2>/dev/null ||
    die "cannot write to $folder." "Export into another folder."
  while read -r name && [[ -n $name ]]; do
    printf -v file '%04d-%s' $((++number)) "${name//\//-}"
    cp "$ROOT/patches/$name" "$folder/$file"
    echo "$file" >>"$folder/series"
    echo "Patch$number: $file"
  done <<<"$names"
  step "Wrote $number patches for MySQL $MYSQL_VERSION and their series into $folder"
}
