# shellcheck shell=bash
# Generates the list of patches in docs/patches.md from their headers.

CATALOGUE=$ROOT/docs/patches.md
LIST_BEGIN='<!-- From here to the end mark, ./rebase.sh --docs writes this page. -->'
LIST_END='<!-- End mark. -->'

# cell PATCH FIELD
cell() {
  header_field "$1" "$2" | paste -s -d ' ' | sed 's/[|*<]/\\&/g'
}

patch_size() {
  # In a repository's subfolder, git would leave out paths that are not below it.
  { git -C / apply --numstat <"$ROOT/patches/$1" 2>/dev/null || true; } |
    awk '{ added += $1; removed += $2 }
      END { printf "+%d -%d in %d file%s", added, removed, NR, NR == 1 ? "" : "s" }'
}

upstream_status() {
  local forwarded bug
  forwarded=$(cell "$1" Forwarded)
  case $forwarded in
    no | '') printf 'Not sent' ;;
    not-needed) printf 'Not for upstream' ;;
    yes) printf 'Sent' ;;
    *) printf 'Sent: %s' "$forwarded" ;;
  esac
  header_field "$1" Bug | tr ' ' '\n' | while read -r bug; do
    printf '; [bug %s](%s)' "${bug##*[/=]}" "$bug"
  done
}

patch_tables() {
  local name heading previous=$'\n' effect
  while read -r name heading; do
    if [[ $heading != "$previous" ]]; then
      printf '\n## %s\n\n' "${heading:-Patches}"
      printf '| Patch | Purpose | Lines | Measured effect | Upstream |\n|---|---|---|---|---|\n'
      previous=$heading
    fi
    effect=$(cell "$name" Effect)
    printf '| [%s](../patches/%s) | %s | %s | %s | %s |\n' "${name%.patch}" "$name" \
      "$(cell "$name" Subject)" "$(patch_size "$name")" "${effect:--}" "$(upstream_status "$name")"
  done < <(grouped_patches)
}

write_catalogue() {
  local mark tables page
  check_series
  for mark in "$LIST_BEGIN" "$LIST_END"; do
    grep -qsF -- "$mark" "$CATALOGUE" ||
      die "docs/patches.md lacks the line $mark" "Put it back, or restore the page from git."
  done
  tables=$(patch_tables)
  page=$(TABLES=$tables awk -v begin="$LIST_BEGIN" -v end="$LIST_END" '
    index($0, end) { inside = 0 }
    !inside
    index($0, begin) { inside = 1; print ENVIRON["TABLES"] "\n" }' "$CATALOGUE")
  printf '%s\n' "$page" >"$CATALOGUE"
  step "Wrote docs/patches.md"
}
