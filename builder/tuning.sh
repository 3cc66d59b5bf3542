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

# Sets TUNED: whether this build can and should use the profile.
choose_tuning() {
  TUNED=0
  local clang
  clang=$(compiler_macro __clang_major__)
  if ((TRAIN)); then
    [[ $clang == "$PROFILE_CLANG" ]] || die "--train needs clang $PROFILE_CLANG." "Unset CXX."
  elif ((STOCK + DEBUG + DEV + PREPARE == 0)); then
    if ((${clang:-0} >= PROFILE_CLANG)) && can_link_with_lld "$CXX"; then
      TUNED=1
    else
      step "Building a slower, untuned server: tuning needs clang $PROFILE_CLANG or later, and lld"
    fi
  fi
}

# The profile is unpacked under its hash, so that a new one changes the compiler's command line.
tuning_options() {
  local unpacked
  if ((TRAIN)); then
    echo -DPOWER_TRAINING=ON
  elif ((TUNED)); then
    unpacked=$VARIANT_DIR/$(sha256sum <"$PROFILE" | cut -c 1-12).profdata
    if [[ ! -f $unpacked ]]; then
      rm -f "$VARIANT_DIR"/*.profdata
      gzip --decompress <"$PROFILE" >"$SCRATCH/profile" && mv "$SCRATCH/profile" "$unpacked"
    fi
    echo "-DPOWER_PROFILE=$unpacked"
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
