# shellcheck shell=bash
# Merges the patches onto the new release one by one, and says what became of each.
# WORK/results has a line "STATUS COMMIT PATCH" for each that is done, which makes a rebase that
# was interrupted safe to continue. WORK/conflict names the one that waits for the user.

merged_so_far() {
  awk '{ commit = $2 } END { print NR ? commit : "release" }' "$WORK/results"
}

remaining_patches() {
  tail -n +$(($(wc -l <"$WORK/results") + 1)) "$WORK/queue"
}

# report STATUS PATCH [NOTE]
report() {
  printf '%-16s  %s%s\n' "${1/#upstream/already upstream}" "$2" "${3:+  ($3)}"
}

# record STATUS COMMIT PATCH [NOTE]
record() {
  echo "$1 $2 $3" >>"$WORK/results"
  report "$1" "$3" "${4:-}"
}

# commit_index PATCH PARENT
commit_index() {
  work_git commit-tree -m "$1" -p "$2" "$(work_git write-tree)"
}

# Line numbers and context included.
commit_diff() {
  work_git diff-tree --patch "$1^" "$1" | sed '/^index /d'
}

changed_lines() {
  work_git diff-tree -r --numstat "$1^" "$1" | awk '{ lines += $1 + $2 } END { print lines + 0 }'
}

# still_fits PATCH OLD_COMMIT NEW_COMMIT: whether the patch file can stay as it is.
# The file may have more context than git shows, so it is tried too.
still_fits() {
  local before
  before=$(commit_diff "$2")
  [[ $before == "$(commit_diff "$3")" ]] || return
  [[ -z $before ]] ||
    patch --dry-run --reverse --force --fuzz=0 -p1 -d "$WORK/tree" <"$ROOT/patches/$1" &>/dev/null
}

# how_it_moved OLD_COMMIT NEW_COMMIT
how_it_moved() {
  {
    changed_files "$1" | awk -F '\t' 'FILENAME != "-" { to[$1] = $2; next }
      $0 in to { print $0 " is now " to[$0] }' "$WORK/renames" -
    (($(changed_lines "$2") >= $(changed_lines "$1"))) || echo "part of it is upstream"
  } | paste -s -d ';' | sed 's/;/; /g'
}

# keep_merge PATCH OLD_COMMIT PARENT [resolved]: takes the index as the patch's new form.
keep_merge() {
  local name=$1 commit
  commit=$(commit_index "$name" "$3")
  install -D -m 644 "$ROOT/patches/$name" "$WORK/patches/$name"
  if still_fits "$name" "$2" "$commit"; then
    record "${4:-clean}" "$commit" "$name"
  elif [[ -z $(changed_files "$commit") ]]; then
    record upstream "$commit" "$name"
  else
    refresh_patch "$name" "$commit"
    if [[ -n ${4:-} ]]; then
      record "$4" "$commit" "$name"
    else
      record moved "$commit" "$name" "$(how_it_moved "$2" "$commit")"
    fi
  fi
}

# Prints "XY FILE" for each file in conflict, with the two letters of git status.
conflicts() {
  work_git status --porcelain -z --no-renames | tr '\0' '\n' | sed -nE '/^(U.|.U|AA|DD) /p'
}

# pick COMMIT [OPTION...]: merges one commit into the index; a conflict is not a failure.
pick() {
  work_git reset --quiet --hard "$(merged_so_far)"
  work_git clean --quiet --force -d
  work_git cherry-pick --no-commit "${@:2}" "$1" >>"$LOG" 2>&1 || [[ -n $(conflicts) ]] ||
    die "git could not merge." "$(tail -n 5 "$LOG")"
}

# Lets --check go on as if the patch had won, or all that builds on it would be in conflict too.
assume_resolved() {
  local file
  pick "$1" --strategy-option=theirs
  conflicts | while read -r _ file; do
    work_git update-index --force-remove -- "$file"
  done
}

stop_at_conflict() {
  local kind file
  echo "$1" >"$WORK/conflict"
  {
    printf '\npatches/%s is in conflict with MySQL %s:\n' "$1" "${NEW%%-*}"
    conflicts | while read -r kind file; do
      case $kind in
        UU | AA) echo "  .rebase/tree/$file: edit it between the markers" ;;
        DU) echo "  .rebase/tree/$file: gone from the release; move the change, then delete it" ;;
        *) echo "  .rebase/tree/$file: delete it, or keep it with 'git add' in .rebase/tree" ;;
      esac
    done
    cat <<EOT
To change a file that is not in .rebase/tree/, first copy it there from
  $RELEASES/$NEW/
Then run ./rebase.sh --continue. Or drop the patch with --skip, or give up with --abort.
EOT
  } >&2
  exit 2
}

merge_remaining() {
  local name commit files
  while read -r -u 3 name commit; do
    pick "$commit"
    files=$(conflicts | cut -c 4- | paste -s -d ' ')
    if [[ -z $files ]]; then
      keep_merge "$name" "$commit" "$(merged_so_far)"
    elif [[ $ACTION == check ]]; then
      assume_resolved "$commit"
      commit=$(commit_index "$name" "$(merged_so_far)")
      record conflict "$commit" "$name" "$files"
    else
      report conflict "$name" "$files"
      stop_at_conflict "$name"
    fi
  done 3< <(remaining_patches)
  work_git reset --quiet --hard "$(merged_so_far)"
}

# Prints "PATCH COMMIT" for the patch that waits for the user, if one does.
waiting_patch() {
  [[ ! -f $WORK/conflict ]] || remaining_patches | awk -v name="$(<"$WORK/conflict")" '$1 == name'
}

refuse_unresolved() {
  local kind file markers
  markers=$(work_git diff --check "$(merged_so_far)" |
    sed -nE 's#^([^+].*): leftover conflict marker$#.rebase/tree/\1#p') || true
  [[ -z $markers ]] || die "conflict markers are left:" "$(head -n 10 <<<"$markers")" \
    "Resolve them and run ./rebase.sh --continue again."
  while read -r kind file; do
    [[ $kind == UU || $kind == AA || ! -e $WORK/tree/$file ]] ||
      die ".rebase/tree/$file was deleted on one side and changed on the other." \
        "Delete it, or keep it with 'git add' in .rebase/tree. Then --continue again."
  done < <(conflicts)
}

# Prints a parent that has the release's copy of each file that the user brought in. Without it
# the patch would claim to create them.
parent_for_resolution() {
  local parent tree
  parent=$(merged_so_far)
  tree=$(work_git diff-index --cached --name-only --diff-filter=A "$parent" | sort |
    comm -23 - "$WORK/files" | snapshot "$RELEASES/$NEW" "$parent")
  work_git commit-tree -m "More of MySQL $NEW" -p "$parent" "$tree"
}

accept_resolution() {
  local name commit parent
  read -r name commit <<<"$(waiting_patch)"
  [[ -n $name ]] || return 0
  refuse_unresolved
  work_git add --all
  parent=$(parent_for_resolution)
  keep_merge "$name" "$commit" "$parent" resolved
}

skip_conflict() {
  local name
  read -r name _ <<<"$(waiting_patch)"
  [[ -n $name ]] || die "no patch is in conflict." "Go on with ./rebase.sh --continue."
  record skipped "$(merged_so_far)" "$name"
}
