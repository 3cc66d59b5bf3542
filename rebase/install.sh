# shellcheck shell=bash
# Writes a finished rebase into the repository: patches/, series, the pin and mysql-src/.

BACKUP=$CACHE/before-rebase

# bring_tree_to RELEASE
bring_tree_to() {
  rm -rf "$SCRATCH"
  mkdir "$SCRATCH"
  RELEASE=$1 prepare_tree
}

refuse_unsaved_edits() {
  tree_is_empty && return
  bring_tree_to "$OLD"
  [[ -z $EDITS ]] || die "mysql-src/ has edits that no patch holds, so they cannot be carried:" \
    "$(head -n 10 <<<"$EDITS")" "Run 'quilt refresh' there, or undo them."
}

# patches_that_are STATUS_PATTERN
patches_that_are() {
  awk -v status="^($1)\$" '$1 ~ status { print $3 }' "$WORK/results"
}

# The patch files, applied as build.sh applies them, must give just what git merged.
prove_patches() {
  local proof=$WORK/proof applied merged
  rm -rf "$proof"
  patches_that_are 'clean|moved|resolved' |
    MYSQL_VERSION=${NEW%%-*} apply_patches "$NEW" "$WORK/patches" "$proof"
  patched_files "$WORK/patches" <"$proof.series" >"$proof.files"
  applied=$(snapshot "$proof" <"$proof.files")
  merged=$(snapshot "$WORK/tree" <"$proof.files")
  [[ $applied == "$merged" ]] || die "the rebased patches do not give what git merged, in:" \
    "$(work_git diff-tree -r --name-only "$applied" "$merged")" \
    "Run ./rebase.sh --abort, 'quilt refresh' the patches that change it, and start again."
}

# Comes before anything is written, because the fetch can fail.
move_checkout() {
  local tag=mysql-${NEW%%-*} shallow=()
  if ! git -C "$TREE" rev-parse --quiet --verify "refs/tags/$tag" >/dev/null; then
    step "Fetching $tag into mysql-src/"
    [[ $(git -C "$TREE" rev-parse --is-shallow-repository) == false ]] || shallow=(--depth=1)
    git -C "$TREE" fetch --quiet "${shallow[@]}" origin tag "$tag" ||
      die "could not fetch the tag $tag into the submodule." \
        "Fetch it yourself, or empty mysql-src/ with 'git submodule deinit --force mysql-src'." \
        "Then run ./rebase.sh --continue."
  fi
  [[ -z $(applied_patches) ]] ||
    logged "quilt pop" env -C "$TREE" quilt --quiltrc="$ROOT/builder/quiltrc" pop -a -f
  rm -rf "$TREE/.pc"
  logged "Checking out $tag" git -C "$TREE" checkout --detach "refs/tags/$tag"
}

# Points the submodule at the new release's commit, in git's index.
move_gitlink() {
  local commit
  [[ $(git -C "$ROOT" ls-files --stage mysql-src 2>/dev/null) == 160000* ]] || return 0
  if [[ -e $TREE/.git ]]; then
    commit=$(git -C "$TREE" rev-parse HEAD)
  else
    commit=$(sed -nE 's/^commit: ([0-9a-f]{40}).*/\1/p' "$RELEASES/$NEW/Docs/INFO_SRC" \
      2>/dev/null) || true
  fi
  [[ -n $commit ]] && git -C "$ROOT" update-index --cacheinfo "160000,$commit,mysql-src" && return
  step "The submodule was not moved. Give it the commit of the tag mysql-$MYSQL_VERSION with:" \
    "git update-index --cacheinfo 160000,${commit:-COMMIT},mysql-src"
}

write_series() {
  local name dropped
  rm -rf "$BACKUP"
  mkdir -p "$BACKUP"
  cp -a "$ROOT"/{patches,series,release.conf} "$BACKUP"
  patches_that_are 'moved|resolved' | while read -r name; do
    cp "$WORK/patches/$name" "$ROOT/patches/$name"
  done
  mapfile -t dropped < <(patches_that_are 'upstream|skipped')
  if ((${#dropped[@]})); then
    series_without "${dropped[@]}" >"$WORK/series"
    cp "$WORK/series" "$ROOT/series"
    rm -- "${dropped[@]/#/"$ROOT/patches/"}"
    step "Dropped ${dropped[*]}. Copies are in $BACKUP"
  fi
}

write_pin() {
  pin_release "${NEW%%-*}" "$NEW_SHA256"
  sed -i -E "s/(MYSQL_VERSION=)[0-9.]*/\1$MYSQL_VERSION/; s/(MYSQL_SHA256=)\w*/\1$MYSQL_SHA256/" \
    "$ROOT/release.conf"
}

install_result() {
  local version=$MYSQL_VERSION checksum=$MYSQL_SHA256 hash
  prove_patches
  if [[ $OLD == "$NEW" ]]; then
    rm "$WORK/settings"
    step "The series is already on MySQL $version. Nothing changed."
    return
  fi

  hash=$(series_hash)
  [[ ! -e $TREE/.git || ${NEW%%-*} == "$version" ]] || move_checkout
  # Half done, this would leave patches for two releases.
  trap '' INT TERM HUP
  write_series
  write_pin
  rm "$WORK/settings"
  [[ $MYSQL_VERSION == "$version" && $MYSQL_SHA256 == "$checksum" ]] || move_gitlink
  trap - INT TERM HUP
  [[ $(series_hash) == "$hash" || ! -f $CATALOGUE ]] || write_catalogue

  RELEASE=$NEW
  [[ ! -e $TREE/.git || $NEW == *-tree-* ]] || use_checkout "$TREE"
  bring_tree_to "$RELEASE"
  step "The series is on MySQL $MYSQL_VERSION. Run ./build.sh --train and ./test.sh, and commit."
  [[ $NEW != *-tree-* ]] ||
    step "release.conf cannot pin a folder: elsewhere, build with ./build.sh --source FOLDER."
}
