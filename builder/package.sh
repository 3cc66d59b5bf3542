# shellcheck shell=bash
# Turns an installed server into a relocatable tarball and a .deb. See docs/packages.md.
# Nothing here runs the server, so it may be for another CPU.

# shellcheck disable=SC2034 # Used by build.sh.
PACKAGE_NEEDS='
  program:readelf        binutils                 binutils
  program:patchelf       patchelf                 patchelf
  program:dpkg-deb       dpkg                     dpkg
'

# What every Linux has is not bundled, and OpenSSL should get the system's security updates.
SYSTEM_LIBRARIES='^(ld-linux.*|ld64|lib(c|m|dl|rt|pthread|resolv|util|gcc_s|stdc\+\+|ssl|crypto))\.so'

# elf_files FOLDER...
elf_files() {
  local file magic
  find "$@" -type f | sort | while IFS= read -r file; do
    if read -r -n 4 -d '' magic <"$file" && [[ $magic == $'\x7fELF' ]]; then echo "$file"; fi
  done
}

# read_elf TREE READELF_OPTION...: of every program and library in it.
read_elf() {
  elf_files "$1/bin" "$1/lib" | xargs -d '\n' readelf "${@:2}"
}

needed_libraries() {
  read_elf "$1" --dynamic | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' | sort -u
}

# newest_version PREFIX < text
newest_version() {
  grep -oP "$1\K[0-9.]+" | sort --version-sort | tail -n 1
}

# bundle_library TREE NAME ARCHITECTURE SYSROOT: with its copyright notice, where Debian has one.
bundle_library() {
  local folder notice package
  for folder in "$4"/{usr/,}{"lib/$3-linux-gnu",lib64}; do
    [[ -f $folder/$2 ]] || continue
    install -m 644 "$folder/$2" "$1/lib/private/$2"
    package=$(sed -E 's/\.so.*//; s/^libicu.*/libicu/; s/^libz$/zlib/' <<<"$2")
    for notice in "$4/usr/share/doc/$package"{,-}[0-9]*/copyright; do
      [[ ! -f $notice ]] || install -D -m 644 "$notice" "$1/share/licenses/$package"
    done
    return
  done
  die "the server needs $2, which is not in ${4:-this system}." "Install it, or build again."
}

# bundle_libraries TREE ARCHITECTURE SYSROOT: those that the tree needs, and those that they need.
bundle_libraries() {
  local missing name file
  mkdir -p "$1/lib/private"
  while missing=$(needed_libraries "$1" | grep -Ev "$SYSTEM_LIBRARIES" |
    grep -Fxv -f <(ls "$1/lib/private")); do
    for name in $missing; do bundle_library "$1" "$name" "${@:2}"; done
  done
  # Unlike a RUNPATH, a program's RPATH also serves its libraries and plugins.
  elf_files "$1/bin" | while IFS= read -r file; do
    # shellcheck disable=SC2016 # The loader expands this.
    logged patchelf patchelf --force-rpath --set-rpath '$ORIGIN/../lib/private' "$file"
  done
}

# add_extras TREE: the benchmark, the settings and the series, laid out as in the repository.
add_extras() {
  mkdir -p "$1/share"
  rsync --archive --relative --exclude={__pycache__,/bench/results,'.*'} \
    "$ROOT"/./{bench,builder/{venv,common,debian,cross}.sh,my-perf.cnf,patches,series,release.conf} \
    "$1/share/mysql-power/"
  install -m 755 "$ROOT/packaging/mysql-power-bench" "$1/bin/"
}

# deb_dependencies TREE
deb_dependencies() {
  local glibc gcc openssl
  glibc=$(read_elf "$1" --version-info | newest_version 'Name: GLIBC_')
  gcc=$(readelf --string-dump=.comment "$1/bin/mysqld" | newest_version 'GCC: \(.*\) ')
  openssl=$(needed_libraries "$1" | newest_version 'libssl\.so\.')
  echo "libc6 (>= $glibc), libstdc++6 (>= ${gcc%%.*}), libgcc-s1, libssl$openssl, passwd"
}

# make_deb TREE VERSION DEBIAN_ARCHITECTURE FILE: the tree is used up.
make_deb() {
  local stage=$1.deb files=$ROOT/packaging/deb depends
  local extras=$stage/opt/mysql-power/share/mysql-power
  depends=$(deb_dependencies "$1")
  step "The packages need $depends"
  mkdir -p "$stage"/{opt,usr/bin}
  mv "$1" "$stage/opt/mysql-power"
  install -D -m 755 -t "$extras/packaging/deb" "$files/initialise.sh"
  install -m 644 -t "$extras/packaging" "$ROOT/packaging/first_start.sh"
  install -m 755 -t "$stage/usr/bin" "$files/mysql-power"
  ln -s /opt/mysql-power/bin/mysql-power-bench "$stage/usr/bin/"
  install -D -m 644 -t "$stage/etc/mysql-power" "$files/my.cnf" "$ROOT/my-perf.cnf"
  install -D -m 644 -t "$stage/lib/systemd/system" "$files/mysql-power.service"
  install -D -m 755 -t "$stage/DEBIAN" "$files"/{postinst,prerm,postrm}
  find "$stage/etc" -type f -printf '/etc/%P\n' | sort >"$stage/DEBIAN/conffiles"
  cat - "$files/control" >"$stage/DEBIAN/control" <<EOT
Package: mysql-power
Version: $2
Architecture: $3
Depends: $depends
Installed-Size: $(du --summarize --block-size=1K "$stage" | cut -f 1)
EOT
  logged dpkg-deb dpkg-deb --root-owner-group -Zgzip -z6 --build "$stage" "$4"
}

# make_packages BASEDIR ARCHITECTURE DESTINATION [SYSROOT]
# The architecture is as uname prints it. SYSROOT holds the libraries of a cross build.
make_packages() (
  local base=$1 destination=$3 name=mysql-power-$MYSQL_VERSION-$2 debian triplet machine version
  local work=$SCRATCH/package manifest=$1/share/mysql-power.files
  case $2 in
    x86_64) debian=amd64 triplet=x86_64 machine=X86-64 ;;
    ppc64le) debian=ppc64el triplet=powerpc64le machine=PowerPC64 ;;
    *) die "there are packages for x86_64 and ppc64le only, not for $2." ;;
  esac
  [[ -f $manifest ]] || die "$base was not installed by ./build.sh."
  [[ $(readelf --file-header "$base/bin/mysqld") == *"$machine"* ]] ||
    die "$base/bin/mysqld is not a program for $2."
  # The time of the build makes each new .deb an upgrade.
  version=$MYSQL_VERSION+$(date --utc --reference "$base/bin/mysqld" +%Y%m%d.%H%M%S)

  step "Packaging $base"
  umask 022
  trap 'rm -rf "$SCRATCH/package"' EXIT
  mkdir -p "$work/out" "$destination"
  # Only what was installed: a base directory may also hold someone's data.
  logged "Copying the server" rsync --archive --files-from="$manifest" "$base/" "$work/$name/"
  bundle_libraries "$work/$name" "$triplet" "${4:-}"
  add_extras "$work/$name"
  chmod -R u=rwX,go=rX "$work/$name"
  logged tar tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner \
    --file "$work/out/$name.tar.gz" --directory "$work" "$name"
  make_deb "$work/$name" "$version" "$debian" "$work/out/mysql-power_${MYSQL_VERSION}_$debian.deb"

  mv "$work"/out/* "$destination/"
  cd "$destination" || exit
  sha256sum mysql-power*.{tar.gz,deb} >SHA256SUMS
  step "Wrote the tarball, the .deb and SHA256SUMS into $destination"
)
