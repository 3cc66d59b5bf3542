# shellcheck shell=bash
# Builds for ppc64le on another CPU, and runs the result under QEMU.

# ppc64le_root: Debian 12's libraries for POWER, which the server is linked with.
ppc64le_root() {
  debian_root ppc64le bookworm ppc64el libstdc++-12-dev protobuf-compiler zlib1g-dev \
    lib{aio,edit,icu,jemalloc,lz4,ncurses,numa,protobuf,protoc,ssl,tirpc,zstd}-dev
}

# Debian 12's QEMU cannot run the C library as a POWER8. This one is linked statically.
qemu_program() {
  local root
  root=$(debian_root qemu trixie "$(dpkg --print-architecture)" qemu-user) || return
  echo "$root/usr/bin/qemu-ppc64le"
}

# write_emulated SCRIPT [PROGRAM]: a script that runs the program, or else its own arguments.
write_emulated() {
  {
    printf '#!/usr/bin/env bash\nexec'
    printf ' %q' "$QEMU" -cpu "$CPU" -L "$SYSROOT" "${@:2}"
    printf ' "$@"\n'
  } >"$1"
  chmod +x "$1"
}

# Sets SYSROOT and QEMU, and makes pkg-config answer for POWER's libraries.
prepare_cross() {
  if [[ -z $(compiler_macro __clang_major__) ]] || ! can_link_with_lld "$CXX"; then
    die "--arch $ARCH needs clang and lld, and the compiler is $CXX." \
      "Install both, and unset CC and CXX."
  fi
  SYSROOT=$(ppc64le_root)
  QEMU=$(qemu_program)
  export PKG_CONFIG_SYSROOT_DIR=$SYSROOT PKG_CONFIG_PATH=''
  export PKG_CONFIG_LIBDIR=$SYSROOT/usr/lib/powerpc64le-linux-gnu/pkgconfig
  write_emulated "$VARIANT_DIR/emulate"
  # Generated code must match the version of the library, which the host's protoc may not.
  write_emulated "$VARIANT_DIR/protoc" "$SYSROOT/usr/bin/protoc"
}

cross_options() {
  printf '%s\n' -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=ppc64le \
    -DCMAKE_{C,CXX,ASM}_COMPILER_TARGET=powerpc64le-linux-gnu "-DCMAKE_SYSROOT=$SYSROOT" \
    -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS_INIT=-fuse-ld=lld \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    "-DCMAKE_CROSSCOMPILING_EMULATOR=$VARIANT_DIR/emulate" \
    "-DProtobuf_PROTOC_EXECUTABLE=$VARIANT_DIR/protoc" -DWITH_PROTOBUF=system
}

# emulated_basedir BASEDIR: prints a base directory whose programs run BASEDIR's under QEMU.
emulated_basedir() {
  local emulated=$VARIANT_DIR/emulated program
  rm -rf "$emulated"
  mkdir -p "$emulated/bin"
  ln -s "$1/lib" "$1/share" "$emulated/"
  for program in "$1"/bin/*; do
    if [[ $(head -c 2 "$program") == '#!' ]]; then
      ln -s "$program" "$emulated/bin/"
    else
      write_emulated "$emulated/bin/${program##*/}" "$program"
    fi
  done
  echo "$emulated"
}
