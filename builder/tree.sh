# shellcheck shell=bash
# Keeps mysql-src/ at "release plus series" without ever overwriting an edit that no patch holds.

TREE=$ROOT/mysql-src
# What the tree was made from: the release's name, and each patch as last applied or refreshed.
TREE_STATE=$TREE/.pc/.power
# Neither part of the source nor worth protecting.
NOT_SOURCE=(--exclude={/.git,/.pc,'*~','*.orig','*.rej','.*.sw[op]',__pycache__})

tree_release() {
  cat "$TREE_STATE/release" 2>/dev/null || true
}

applied_patches() {
  cat "$TREE/.pc/applied-patches" 2>/dev/null || true
}

series_patches() {
  list_entries "$ROOT/series"
}

series_hash() {
  local name
  series_patches | while read -r name; do
    echo "$name"
    cat "$ROOT/patches/$name" 2>/dev/null || true
  done | tr -d '\r' | sha256sum | cut -c 1-12
}

# paths_that_differ FROM TO [RSYNC_OPTION...]: the files that a copy would write or delete.
paths_that_differ() {
  rsync --dry-run --links --out-format=%n --8-bit-output "${NOT_SOURCE[@]}" "${@:3}" "$1/" "$2/" |
    sed '/\/$/d; s/^deleting //'
}

# Files that may differ from the release. Sizes and times rule out the rest without reading them.
touched_files() {
  paths_that_differ "$1" "$RELEASES/$2" --recursive --delete
}

# The files that the patches named on standard input, in the folder $1, change.
patched_files() {
  local name
  while read -r name; do
    [[ ! -f $1/$name ]] || tr -d '\r' <"$1/$name"
  done | sed -nE 's#^(---|\+\+\+) [^/ ]+/([^\t]+).*#\2#p' | sort -u
}

# quilt_in FOLDER PATCH_FOLDER ARGUMENT...: quilt in a scratch folder, whose series is FOLDER.series.
quilt_in() (
  cd "$1" &&
    QUILT_PATCHES=$2 QUILT_SERIES=$1.series quilt --quiltrc="$ROOT/builder/quiltrc" "${@:3}"
)

# apply_patches RELEASE PATCH_FOLDER DESTINATION < names
# Applies them with quilt to copies of only the files that they change, which takes a second.
apply_patches() {
  local output
  mkdir -p "$3"
  cat >"$3.series"
  patched_files "$2" <"$3.series" |
    rsync --archive --files-from=- --ignore-missing-args "$RELEASES/$1/" "$3/"
  [[ -s $3.series ]] || return 0
  output=$(quilt_in "$3" "$2" push -a 2>&1) && return
  echo "$output" >>"$LOG"
  local failed
  failed=$(sed -nE 's/^Applying patch //p' <<<"$output" | tail -n 1)
  die "patches/${failed#"$2"/} does not apply to MySQL $MYSQL_VERSION without fuzz." \
    "$(grep -B 1 -E 'FAILED|malformed|find file|previously applied' <<<"$output" | tail -n 6)" \
    "mysql-src/ is unchanged. Mend the patch, or take it out of the file 'series'."
}

# quilt touches .timestamp when it pushes or refreshes a patch. A patch file that is no newer than
# that was written from this tree, and did not come from elsewhere, as with git pull.
note_refreshed_patches() {
  local name stamp patch noted
  while read -r name; do
    stamp=$TREE/.pc/$name/.timestamp patch=$ROOT/patches/$name noted=$TREE_STATE/patches/$name
    [[ -f $patch ]] || continue
    if [[ ! -e $noted || ($stamp -nt $noted && ! $patch -nt $stamp) ]]; then
      install -D -m 644 "$patch" "$noted"
    fi
  done < <(applied_patches)
}

tree_has_current_series() {
  local name patch noted
  [[ $(tree_release) == "$RELEASE" && $(applied_patches) == "$(series_patches)" ]] || return
  while read -r name; do
    patch=$ROOT/patches/$name noted=$TREE_STATE/patches/$name
    # After "quilt new" neither exists yet.
    [[ ! -e $patch && ! -e $noted ]] || cmp --silent "$patch" "$noted" || return
  done < <(series_patches)
}

# unrefreshed_edits PATCH_FOLDER
# Prints the files in which the tree differs from its release plus its applied patches.
unrefreshed_edits() {
  local release expected=$SCRATCH/expected file
  release=$(tree_release)
  release=${release:-$RELEASE}
  [[ -d $RELEASES/$release ]] ||
    die "mysql-src/ holds MySQL $release, which is not in the cache to compare it with." \
      "Save any edits that you made there, delete mysql-src/, and run this again."
  rm -rf "$expected"
  applied_patches | while read -r file; do [[ ! -f $1/$file ]] || echo "$file"; done |
    apply_patches "$release" "$1" "$expected" || return
  patched_files "$1" <"$expected.series" >"$expected.files"
  while read -r file; do
    [[ ! -e $TREE/$file && ! -e $expected/$file ]] ||
      cmp --silent "$TREE/$file" "$expected/$file" || echo "$file"
  done <"$expected.files"
  touched_files "$TREE" "$release" | sort | comm -23 - "$expected.files" >"$expected.others"
  paths_that_differ "$TREE" "$RELEASES/$release" --checksum --delete-missing-args \
    --files-from="$expected.others"
}

tree_is_empty() {
  [[ ! -d $TREE || -z $(ls -A "$TREE") ]]
}

# lay_out DESTINATION PATCHED: the release, then the patched files and quilt's state on top.
lay_out() {
  local name
  rsync --archive --delete "${NOT_SOURCE[@]}" "$RELEASES/$RELEASE/" "$1/"
  rm -rf "$1/.pc"
  patched_files "$ROOT/patches" <"$2.series" |
    rsync --archive --ignore-times --files-from=- --delete-missing-args "$2/" "$1/"
  mkdir -p "$2/.pc/.power"
  while read -r name; do
    install -D -m 644 "$ROOT/patches/$name" "$2/.pc/.power/patches/$name"
  done <"$2.series"
  echo "$RELEASE" >"$2/.pc/.power/release"
  echo 2 >"$2/.pc/.version"
  echo ../patches >"$2/.pc/.quilt_patches"
  echo ../series >"$2/.pc/.quilt_series"
  cp -a "$2/.pc" "$1/"
}

check_series() {
  local name
  name=$(series_patches | sort | uniq -d)
  [[ -z $name ]] || die "the file 'series' lists $name twice." "Remove one of the lines."
  while read -r name; do
    [[ -f $ROOT/patches/$name ]] || die "the file 'series' lists $name, which is not in patches/." \
      "Correct or remove that line."
  done < <(series_patches)
}

# Sets EDITS to the tree's unrefreshed edits, which are kept and built.
prepare_tree() {
  local patched=$SCRATCH/patched staging=$ROOT/.mysql-src.staging remaining
  EDITS=
  if ! tree_is_empty; then
    note_refreshed_patches
    # The noted patches may no longer fit together, once a change has moved from one to another.
    EDITS=$(unrefreshed_edits "$TREE_STATE/patches" 2>/dev/null) ||
      EDITS=$(unrefreshed_edits "$ROOT/patches")
    tree_has_current_series && return
    # A patch whose header was edited after a refresh holds the edits, though it is newer.
    if [[ -n $EDITS ]] && remaining=$(unrefreshed_edits "$ROOT/patches" 2>/dev/null); then
      [[ -n $remaining ]] || EDITS=
    fi
    [[ -z $EDITS ]] ||
      die "the series must be applied again, but mysql-src/ has edits that no patch holds:" \
        "$(head -n 10 <<<"$EDITS")" \
        "To keep them, run 'quilt refresh' there, or copy them if the patch has changed too." \
        "To drop them, delete mysql-src/."
  fi

  check_series
  step "Applying $(series_patches | wc -l) patches to mysql-src/"
  series_patches | apply_patches "$RELEASE" "$ROOT/patches" "$patched"
  if tree_is_empty; then
    need_disk "$ROOT" "$RELEASE_MIB" mysql-src/
    lay_out "$staging" "$patched"
    mv --no-target-directory "$staging" "$TREE"
  else
    # Half done, this would look like edits to the next run. It takes a second or two.
    trap '' INT TERM HUP
    # rsync installs its own handlers, so it also runs as a job that the terminal does not signal.
    set -m
    lay_out "$TREE" "$patched" </dev/null &
    set +m
    wait $!
    trap - INT TERM HUP
  fi
}
