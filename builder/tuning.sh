# shellcheck shell=bash
# Makes and uses the profile that tells the compiler what a server spends its time on.

PROFILE=$ROOT/builder/mysqld.profdata.gz
# Older releases of clang cannot read the profile.
PROFILE_CLANG=19

# shellcheck disable=SC2034 # Used by build.sh.
PROFILING_NEEDS="
  program:clang++-$PROFILE_CLANG       clang-$PROFILE_CLANG  clang
  program:llvm-profdata-$PROFILE_CLANG llvm-$PROFILE_CLANG   llvm
  profiler libclang-rt-$PROFILE_CLANG-dev compiler-rt
"

# The profile is unpacked under its hash, so that a new one changes the compiler's command line.
unpack_profile() {
  local unpacked
  unpacked=$VARIANT_DIR/$(sha256sum <"$PROFILE" | cut -c 1-12).profdata
  if [[ ! -f $unpacked ]]; then
    rm -f "$VARIANT_DIR"/*.profdata
    gzip --decompress <"$PROFILE" >"$SCRATCH/profile" || die "cannot unpack $PROFILE."
    mv "$SCRATCH/profile" "$unpacked"
  fi
  echo "$unpacked"
}

# Sets TUNED, and TUNING_OPTIONS for CMake.
choose_tuning() {
  TUNED=0 TUNING_OPTIONS=()
  local clang profile
  clang=$(compiler_macro __clang_major__)
  if ((TRAIN)); then
    [[ $clang == "$PROFILE_CLANG" ]] || die "--train needs clang $PROFILE_CLANG." "Unset CXX."
    TUNING_OPTIONS=(-DPOWER_TRAINING=ON)
  elif ((STOCK + DEBUG + DEV + PREPARE)); then
    return
  elif ((${clang:-0} >= PROFILE_CLANG)) && can_link_with_lld "$CXX"; then
    profile=$(unpack_profile)
    TUNED=1 TUNING_OPTIONS=("-DPOWER_PROFILE=$profile")
  else
    step "Building a slower, untuned server: tuning needs clang $PROFILE_CLANG or later, and lld"
  fi
}

# make_profile BASEDIR: runs the training workload on an instrumented server.
make_profile() {
  mkdir -p "$SCRATCH/counts" "$SCRATCH/training"
  step "Training"
  LLVM_PROFILE_FILE=$SCRATCH/counts/%m.profraw train_server "$1" "$SCRATCH/training"
  # --sparse leaves out the functions that never ran. They are then compiled as they would be
  # without a profile, rather than for size.
  logged Merging "llvm-profdata-$PROFILE_CLANG" merge --sparse --output "$SCRATCH/profile" \
    "$SCRATCH/counts"
  gzip --best --no-name <"$SCRATCH/profile" >"$SCRATCH/profile.gz"
  mv "$SCRATCH/profile.gz" "$PROFILE"
  step "Wrote ${PROFILE#"$ROOT"/} in $SECONDS s. Run ./build.sh to use it."
}
