# shellcheck shell=bash
# Puts the series into a git repository in WORK/tree, one commit a patch, and takes it out again.
# The repository holds only the files that the series touches: the release has 59,000.

# The user's settings, such as autocrlf, hooks and merge drivers, must not shape the patches.
work_git() {
  HOME=$WORK XDG_CONFIG_HOME=$WORK GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null \
    GIT_LITERAL_PATHSPECS=1 git -C "$WORK/tree" --git-dir="$WORK/tree/.git" --no-pager "$@"
}

# snapshot FOLDER [COMMIT] < paths: prints a tree of those that exist, on top of the commit's.
snapshot() (
  export GIT_INDEX_FILE=$WORK/index
  work_git read-tree "${2:---empty}"
  work_git --work-tree="$1" update-index --add --remove --stdin
  work_git write-tree
)

release_files() {
  find "$RELEASES/$1" -type f -printf '%P\n' | sort
}

# Prints "FROM<tab>TO" for each file of the series that the new release has under another name.
find_renames() {
  local file gone added
  while read -r file; do
    [[ ! -e $RELEASES/$OLD/$file || -e $RELEASES/$NEW/$file ]] || echo "$file"
  done <"$WORK/files" >"$WORK/gone"
  [[ -s $WORK/gone ]] || return 0
  gone=$(snapshot "$RELEASES/$OLD" <"$WORK/gone")
  added=$(comm -13 <(release_files "$OLD") <(release_files "$NEW") | snapshot "$RELEASES/$NEW")
  work_git diff-tree -r --find-renames --diff-filter=R --name-status "$gone" "$added" | cut -f 2,3
}

# Prints "PATCH COMMIT" for each patch, as it applies to the old release.
commit_series() {
  local names trees=() i commit
  series_patches | apply_patches "$OLD" "$ROOT/patches" "$WORK/old"
  mapfile -t names <"$WORK/old.series"
  for ((i = ${#names[@]}; i >= 0; i--)); do
    trees[i]=$(snapshot "$WORK/old" <"$WORK/files")
    ((i == 0)) || logged "quilt pop" quilt_in "$WORK/old" "$ROOT/patches" pop -f
  done
  commit=$(work_git commit-tree -m "MySQL $OLD" "${trees[0]}")
  for i in "${!names[@]}"; do
    commit=$(work_git commit-tree -m "${names[i]}" -p "$commit" "${trees[i + 1]}")
    echo "${names[i]} $commit"
  done
}

create_repository() {
  local tree commit
  mkdir -p "$WORK/tree" "$WORK/patches"
  work_git --work-tree=. init --quiet --template=
  cat >"$WORK/tree/.git/config" <<EOT
[core]
  compression = 0
  fileMode = false
  quotePath = false
[diff]
  renameLimit = 999999
[merge]
  conflictStyle = diff3
  # With so few files, one that moves would look like its whole folder moving.
  directoryRenames = false
[user]
  name = rebase.sh
  email = rebase.sh@localhost
EOT
  mkdir -p "$WORK/tree/.git/info"
  printf '%s\n' "${NOT_SOURCE[@]#--exclude=}" >"$WORK/tree/.git/info/exclude"

  series_patches | patched_files "$ROOT/patches" >"$WORK/files"
  commit_series >"$WORK/queue"
  find_renames >"$WORK/renames"
  tree=$(cut -f 2 "$WORK/renames" | cat "$WORK/files" - | snapshot "$RELEASES/$NEW")
  commit=$(work_git commit-tree -m "MySQL $NEW" "$tree")
  work_git tag release "$commit"
  : >"$WORK/results"
}

# changed_files COMMIT [OPTION...]
changed_files() {
  work_git diff-tree -r --name-only "${@:2}" "$1^" "$1"
}

# extract COMMIT FOLDER < paths
extract() {
  local file
  while read -r file; do
    mkdir -p "$(dirname -- "$2/$file")"
    work_git cat-file blob "$1:$file" >"$2/$file"
  done
}

# refresh_patch PATCH COMMIT: has quilt itself rewrite WORK/patches/PATCH, so that the header stays
# and a later 'quilt refresh' changes nothing.
refresh_patch() {
  local stage=$WORK/refresh file
  local backup=$stage/.pc/$1
  rm -rf "$stage"
  mkdir -p "$backup"
  echo 2 >"$stage/.pc/.version"
  echo "$1" | tee "$stage.series" >"$stage/.pc/applied-patches"
  changed_files "$2" --diff-filter=d | extract "$2" "$stage"
  changed_files "$2" --diff-filter=a | extract "$2^" "$backup"
  # An empty backup tells quilt that the patch creates the file.
  changed_files "$2" --diff-filter=A | while read -r file; do
    install -D -m 644 /dev/null "$backup/$file"
  done
  logged "quilt refresh" quilt_in "$stage" "$WORK/patches" refresh
}
