# shellcheck shell=bash
# Compiles and installs one variant (patched, stock, patched-debug, ...).
#
# Each variant has a fixed source and build folder in the cache, because CMake, precompiled headers
# and ccache all record paths. That lets every checkout share one build.

VARIANTS=$CACHE/variants
CACHE_CAP_GIB=${MYSQL_POWER_CACHE_GIB:-20}

export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_MAXSIZE=${CCACHE_MAXSIZE:-5G}
export CCACHE_DEPEND=1 CCACHE_INODECACHE=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

# sync_source FROM: only files whose content changes are written, so only they are recompiled.
sync_source() {
  local source=$VARIANT_DIR/src
  if [[ $(cat "$VARIANT_DIR/release" 2>/dev/null) != "$RELEASE" ]]; then
    rm -rf "$VARIANT_DIR/release" "$source" "$VARIANT_DIR/build"
    # Hard links are safe: rsync replaces a file rather than writing into it.
    cp --archive --link "$RELEASES/$RELEASE" "$source"
    echo "$RELEASE" >"$VARIANT_DIR/release"
  fi
  { touched_files "$1" "$RELEASE" && touched_files "$source" "$RELEASE"; } | sort -u |
    rsync --links --perms --checksum --files-from=- --delete-missing-args "$1/" "$source/"
  rsync --recursive --checksum --delete "$ROOT/builder/cmake/" "$VARIANT_DIR/cmake/"
}

product_options() {
  local jemalloc=ON
  ((SANITIZE == 0)) || jemalloc=OFF
  printf '%s\n' "-DCMAKE_PROJECT_MySQL_INCLUDE=$VARIANT_DIR/cmake/project.cmake" \
    -DPOWER_FAST_COMPILE=ON -DWITH_JEMALLOC="$jemalloc" -DWITH_NUMA=ON -DWITH_SSL=system \
    -DWITH_{UNIT_TESTS,ROUTER,NDBCLUSTER_STORAGE_ENGINE}=OFF -DWITH_{CURL,FIDO}=none \
    "-DWITH_MYSQLX=$FULL"
  ((STOCK)) || echo -DCOMPILATION_COMMENT_SERVER=mysql-power
  if ((DEBUG)); then
    # Line tables are enough for a stack trace, and the test suites are slow without -O1.
    printf '%s\n' -DCMAKE_BUILD_TYPE=Debug -DCMAKE_{C,CXX}_FLAGS_DEBUG='-O1 -g1' \
      -DMYSQL_MAINTAINER_MODE=OFF
  elif ((SANITIZE)); then
    printf '%s\n' -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O1 -DNDEBUG' \
      -DWITH_{ASAN,UBSAN}=ON -DOPTIMIZE_SANITIZER_BUILDS=OFF
  else
    # -O2 is the level of Oracle's own builds.
    printf '%s\n' -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG'
  fi
}

# An upgraded package keeps its files' old modification times, so ninja does not notice it, and the
# compiler then refuses the precompiled headers.
forget_stale_headers() (
  local precompiled replaced
  mkdir -p "$VARIANT_DIR/build"
  cd "$VARIANT_DIR/build" || return
  mapfile -t precompiled < <(find . -name 'cmake_pch.*ch' -printf '%P\n')
  if ((${#precompiled[@]})) && [[ -f power-headers-checked ]]; then
    # Those in the variant's own folder change with their dates.
    replaced=$(ninja -t deps "${precompiled[@]}" | sed -n 's|^ */|/|p' | sort -u |
      grep -vF -e "$PWD/" -e "$VARIANT_DIR/src/" -e "$VARIANT_DIR/cmake/" |
      xargs -r -d '\n' sh -c 'find "$@" -cnewer power-headers-checked' - 2>&1) || true
    [[ -z $replaced ]] || rm -- "${precompiled[@]}"
  fi
  touch power-headers-checked
)

# configure STAMP [CMAKE_OPTION...]
configure() {
  local build=$VARIANT_DIR/build stamp=$1 options wanted
  mapfile -t options < <(product_options && toolchain_options)
  options+=("${TUNING_OPTIONS[@]}")
  ((POWER == 0)) || mapfile -t -O ${#options[@]} options < <(power_options)
  ((CROSS == 0)) || mapfile -t -O ${#options[@]} options < <(cross_options)
  options+=("${@:2}")
  forget_stale_headers
  wanted=$(printf '%s\n' "${options[@]}" "${CFLAGS:-}" "${CXXFLAGS:-}" "${LDFLAGS:-}" &&
    "$CXX" --version)
  if [[ $(cat "$build/power-options" 2>/dev/null) != "$wanted" ]]; then
    # Forget options that are no longer given, and plugins that would no longer be kept up to date.
    rm -rf "$build"/{power-options,power-stamp,CMakeCache.txt} \
      "$build"/{plugin,runtime}_output_directory/*
  elif [[ $(cat "$build/power-stamp" 2>/dev/null) == "$stamp" ]]; then
    return
  fi
  step "Configuring with ${CXX##*/}"
  rm -f "$build/power-stamp"
  logged CMake cmake -S "$VARIANT_DIR/src" -B "$build" -G Ninja --no-warn-unused-cli \
    "${options[@]}" "-DMYSQL_POWER_SERIES=$stamp"
  echo "$wanted" >"$build/power-options"
  echo "$stamp" >"$build/power-stamp"
}

# Turns ninja's "[done/total]" lines into one line on a terminal, or a line each 5% elsewhere.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    [[ $line =~ ^\[([0-9]+)/([0-9]+)\] ]] || continue
    percent=$((BASH_REMATCH[1] * 100 / BASH_REMATCH[2]))
    if [[ -t 2 ]]; then
      printf '\r    %3d%% %s, %d s\e[K' "$percent" "${BASH_REMATCH[0]}" "$SECONDS"
    elif ((BASH_REMATCH[2] >= 100 && percent >= shown + 5)); then
      shown=$percent
      printf '    %3d%% %s, %d s\n' "$percent" "${BASH_REMATCH[0]}" "$SECONDS"
    fi
  done >&2
  [[ ! -t 2 ]] || printf '\r\e[K' >&2
}

compile() {
  local targets=(power_everyday)
  ((TESTS == 0)) || targets+=(power_test_programs)
  ((FULL == 0)) || targets=(all)
  step "Compiling with $JOBS jobs"
  NINJA_STATUS='[%f/%t] ' ninja -C "$VARIANT_DIR/build" -j "$JOBS" "${targets[@]}" 2>&1 |
    tee -a "$LOG" | show_progress ||
    die "compiling failed." \
      "$(grep -E -m 10 'error:|No space left|Killed' "$LOG" | cut -c 1-300)" "Full log: $LOG"
}

install_to() {
  local component manifest=$1/share/mysql-power.files
  step "Installing into $1"
  for component in Server Client Readme SupportFiles; do
    logged Installing cmake --install "$VARIANT_DIR/build" --prefix "$1" --component "$component"
    awk -v skip="${#1}" '{ print substr($0, skip + 2) }' \
      "$VARIANT_DIR/build/install_manifest_$component.txt"
  done | sort -u >"$SCRATCH/installed"
  # A plugin left by an earlier build would not match this server.
  if [[ -f $manifest ]]; then
    comm -23 "$manifest" "$SCRATCH/installed" | (cd "$1" && xargs -r -d '\n' rm -f --)
  fi
  install -m 644 "$SCRATCH/installed" "$manifest"
}

# Deletes a variant unless a build is using it. Its lock file stays, as others may be waiting on it.
remove_variant() {
  flock --nonblock "$1.lock" rm -rf "$1"
}

# Drops the least recently built variants while the cache is over its cap.
trim_cache() {
  local variant
  while read -r variant; do
    (($(du --summarize --block-size=1G "$CACHE" 2>/dev/null | cut -f 1) > CACHE_CAP_GIB)) || break
    if remove_variant "$variant"; then
      step "Dropped ${variant##*/} from the cache to stay under $CACHE_CAP_GIB GiB"
    fi
  done < <(find "$VARIANTS" -mindepth 2 -maxdepth 2 -name build.log -printf '%T@ %h\n' |
    sort -n | cut -d ' ' -f 2-)
}

# The download stays, and so does the release that mysql-src/ is compared with.
clean_cache() {
  local path
  for path in "$VARIANTS"/*/; do
    [[ ! -d $path ]] || remove_variant "${path%/}" || die "a build is using $path." "Let it finish."
  done
  for path in "$RELEASES"/*/; do
    [[ $path == "$RELEASES/$(tree_release)/" ]] || rm -rf "$path"
  done
  rm -rf "$CACHE/ccache" "$CACHE/debian" "$CACHE"/unavailable-*
  step "Removed the build trees and the compiler cache from $CACHE"
}
