# shellcheck shell=bash
# Chooses the compiler, the linker and between the system's libraries and MySQL's own copies.

MIN_CLANG=14
MIN_GCC=11
MIN_CMAKE=3.19

# The preferred version comes first, so that one machine's builds match another's.
find_clang() {
  local name
  for name in clang++-19 clang++-{22,21,20,18,17,16} clang++; do
    command -v "$name" && return
  done
}

# RHEL keeps its newer compilers outside PATH.
find_gcc() {
  local name
  for name in /opt/rh/gcc-toolset-{15..11}/root/usr/bin/g++ g++-{15..11} g++; do
    command -v "$name" && return
  done
}

can_link_with_lld() {
  echo 'int main() {}' | "$1" -x c++ -fuse-ld=lld -o /dev/null - 2>/dev/null
}

# compiler_macro NAME: its value once the standard library is included, or nothing.
compiler_macro() {
  echo '#include <cstddef>' | "$CXX" -x c++ -dM -E - | awk -v name="$1" '$2 == name { print $3 }'
}

newer_compiler_advice() {
  if [[ $(package_manager) == dnf ]]; then
    echo "Install gcc-toolset-14 and clang with dnf."
  else
    echo "Install g++-13 and clang-19 (Ubuntu 20.04 has g++-13 in ppa:ubuntu-toolchain-r/test)."
  fi
}

# Sets CC and CXX, unless the user has.
choose_compiler() {
  CXX=${CXX:-$(find_clang || find_gcc)}
  command -v "$CXX" >/dev/null || die "the compiler $CXX does not exist." "Correct or unset CXX."
  CXX=$(command -v "$CXX")

  local clang gcc library name=${CXX##*/}
  clang=$(compiler_macro __clang_major__)
  gcc=$(compiler_macro __GNUC__)
  library=$(compiler_macro _GLIBCXX_RELEASE)
  if [[ -n $clang ]] && ((clang < MIN_CLANG)); then
    die "$CXX is clang $clang; MySQL needs $MIN_CLANG or later." "$(newer_compiler_advice)"
  elif [[ -z $clang ]] && ((gcc < MIN_GCC)); then
    die "$CXX is GCC $gcc; MySQL needs $MIN_GCC or later." "$(newer_compiler_advice)"
  elif [[ -n $library ]] && ((library < MIN_GCC)); then
    die "$CXX uses the C++ library of GCC $library; MySQL needs that of $MIN_GCC or later." \
      "$(newer_compiler_advice)"
  fi
  name=${name/clang++/clang}
  name=${name/g++/gcc}
  CC=$(command -v "${CC:-${CXX%/*}/${name/c++/cc}}") ||
    die "there is no C compiler beside $CXX." "Name one in CC."
}

check_cmake() {
  local version
  version=$(cmake --version | awk 'NR == 1 { print $3 }')
  version_at_least "$version" "$MIN_CMAKE" ||
    die "CMake $version is too old; $MIN_CMAKE or later is needed." \
      "Install a newer cmake package, or run: python3 -m pip install --user cmake"
}

# library_option NAME MODULE MINIMUM [NEED...]
# The system's library saves compiling MySQL's copy and gets the system's security updates.
library_option() {
  local need choice=system
  pkg-config --atleast-version="$3" "$2" || choice=bundled
  for need in "${@:4}"; do
    need_is_met "$need" || choice=bundled
  done
  echo "-DWITH_$1=$choice"
}

toolchain_options() {
  echo "-DCMAKE_C_COMPILER=$CC"
  echo "-DCMAKE_CXX_COMPILER=$CXX"
  if command -v ccache >/dev/null; then
    printf '%s\n' -DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache
  fi
  if can_link_with_lld "$CXX"; then
    echo -DWITH_LD=lld
  fi
  library_option ZLIB zlib 1.2.13
  library_option ZSTD libzstd 1.4.0
  library_option LZ4 liblz4 1.9.0
  library_option ICU icu-i18n 55
  library_option EDITLINE libedit 3.1
  library_option PROTOBUF protobuf 3.19 module:protobuf-lite program:protoc \
    header:google/protobuf/compiler/plugin.h
}

# The largest files need about 2 GiB each to compile.
default_jobs() {
  local bytes limit cores
  bytes=$(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) * 1024))
  if read -r limit 2>/dev/null </sys/fs/cgroup/memory.max && [[ $limit != max ]]; then
    bytes=$((limit < bytes ? limit : bytes))
  fi
  cores=$(nproc)
  limit=$((bytes >> 31))
  echo $((limit < 1 ? 1 : limit < cores ? limit : cores))
}
