# shellcheck shell=bash
# Finds the system packages that are missing, and installs or lists them.

# One need a line: how to tell that it is met, then the apt and the dnf packages that meet it.
# "a/b" takes the first that the system offers; "?" marks what the build can do without.
# shellcheck disable=SC2034 # Used by build.sh.
BUILD_NEEDS='
  program:cmake          cmake                    cmake
  program:ninja          ninja-build              ninja-build
  program:bison          bison                    bison
  program:quilt          quilt                    quilt
  program:patch          patch                    patch
  program:rsync          rsync                    rsync
  program:curl           curl                     curl
  program:perl           perl                     perl
  program:pkg-config     pkg-config               pkgconf-pkg-config
  program:g++            g++                      gcc-c++
  header:libaio.h        libaio-dev               libaio-devel
  header:numa.h          libnuma-dev              numactl-devel
  header:jemalloc/jemalloc.h libjemalloc-dev      jemalloc-devel
  header:openssl/ssl.h   libssl-dev               openssl-devel
  header:curses.h        libncurses-dev           ncurses-devel
  header:tirpc/rpc/rpc.h libtirpc-dev             libtirpc-devel
  program:rpcgen         rpcsvc-proto/libc-dev-bin rpcgen
  ?clang                 clang-19/clang-18/clang  clang
  ?lld                   lld-19/lld-18/lld        lld
  ?program:ccache        ccache                   ccache
  ?program:sysbench      sysbench                 sysbench
  ?module:libmariadb     libmariadb-dev           mariadb-connector-c-devel
  ?module:nlohmann_json  nlohmann-json3-dev       json-devel
  ?module:icu-i18n       libicu-dev               libicu-devel
  ?module:protobuf       libprotobuf-dev          protobuf-devel
  ?module:protobuf-lite  libprotobuf-dev          protobuf-lite-devel
  ?program:protoc        protobuf-compiler        protobuf-compiler
  ?header:google/protobuf/compiler/plugin.h libprotoc-dev protobuf-devel
  ?module:zlib           zlib1g-dev               zlib-devel
  ?module:libzstd        libzstd-dev              libzstd-devel
  ?module:liblz4         liblz4-dev               lz4-devel
  ?module:libedit        libedit-dev              libedit-devel
  ?python                python3-venv             python3.11/python3
'
# The benchmark's psutil has no wheel for POWER, so pip compiles it.
[[ $(uname -m) != ppc64le ]] || BUILD_NEEDS+='?python-headers python3-dev python3.11-devel/python3-devel'

need_is_met() {
  local name=${1#*:}
  case $1 in
    program:*) command -v "$name" ;;
    header:*) echo "#include <$name>" | "${CXX:-g++}" -x c++ -I/usr/include/tirpc -M - ;;
    file:*) [[ -e $name ]] ;;
    module:*) pkg-config --exists "$name" ;;
    clang) [[ -n ${CXX:-} ]] || find_clang ;;
    lld) [[ -n ${CXX:-} ]] || can_link_with_lld "$(find_clang)" ;;
    profiler) echo 'int main() {}' | "clang++-$PROFILE_CLANG" -x c++ -fprofile-generate -o /dev/null - ;;
    python) find_python ;;
    python-headers)
      [[ -f $("$(find_python)" -c 'import sysconfig as s; print(s.get_path("include"))')/Python.h ]]
      ;;
  esac >/dev/null 2>&1
}

package_manager() {
  if command -v apt-get >/dev/null; then
    echo apt-get
  elif command -v dnf >/dev/null; then
    echo dnf
  fi
}

# Prints the first of "a/b/c" that the package manager offers.
offered_package() {
  local package
  for package in ${1//\// }; do
    case $(package_manager) in
      apt-get) [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]] ;;
      dnf) dnf --quiet list "$package" >/dev/null 2>&1 ;;
    esac && echo "$package" && return
  done
}

# Prints "required PACKAGES" or "optional PACKAGES" for each need that is not met.
unmet_needs() {
  local need apt dnf kind
  while read -r need apt dnf; do
    [[ -n $need ]] || continue
    need_is_met "${need#\?}" && continue
    [[ $need == \?* ]] && kind=optional || kind=required
    [[ $(package_manager) == dnf ]] && echo "$kind $dnf" || echo "$kind $apt"
  done <<<"$1"
}

install_packages() {
  local manager choices package packages=() as_root=()
  manager=$(package_manager)
  ((EUID == 0)) || as_root=(sudo)
  if [[ $manager == apt-get ]]; then
    logged "apt-get update" "${as_root[@]}" apt-get update
  fi
  for choices; do
    package=$(offered_package "$choices") && packages+=("$package")
  done
  ((${#packages[@]})) || return 0
  step "Installing ${packages[*]}"
  [[ $manager == dnf ]] || packages=(--no-install-recommends "${packages[@]}")
  logged "Installing packages" \
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "$manager" install -y "${packages[@]}"
}

can_install_packages() {
  [[ -n $(package_manager) ]] || return
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v 2>/dev/null; }
}

# ensure_packages NEEDS OFFLINE
ensure_packages() {
  local unmet tried choices
  unmet=$(unmet_needs "$1")
  [[ -n $unmet ]] || return 0

  # Optional packages that this system lacks are asked for once, not on every run.
  tried=$CACHE/unavailable-$(sha256sum <<<"$unmet" | cut -c 1-12)
  if (($2 == 0)) && [[ $unmet == *required* || ! -e $tried ]] && can_install_packages; then
    mapfile -t choices < <(cut -d ' ' -f 2 <<<"$unmet" | sort -u)
    install_packages "${choices[@]}"
    unmet=$(unmet_needs "$1")
    [[ -n $unmet ]] || return 0
    touch "$CACHE/unavailable-$(sha256sum <<<"$unmet" | cut -c 1-12)"
  fi

  local names manager
  names=$(sed -E 's/^\S+ //; s|/.*||' <<<"$unmet" | sort -u | paste -s -d ' ')
  if [[ $unmet != *required* ]]; then
    step "Going on without these optional packages: $names"
    return
  fi
  manager=$(package_manager)
  [[ $manager != dnf ]] || names+=$'\n(On RHEL, some are in the EPEL and CodeReady repositories.)'
  die "packages are missing. Install them as root, then run this again:" \
    "${manager:-apt-get} install $names"
}
