# shellcheck shell=bash
# Gets the release to rebase onto into the cache, and makes sure that a tarball is genuine.

SIGNATURE_NEEDS='
  program:gpg            gpg                      gnupg2
  program:gpgv           gpgv                     gnupg2
'

is_version() {
  [[ $1 =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]
}

check_target_options() {
  local file
  [[ -n $VERSION$SOURCE ]] || die "no release was named." \
    "Run ./rebase.sh VERSION or ./rebase.sh --source PATH. See ./rebase.sh --help."
  [[ -z $SHA256 || $SHA256 =~ ^[0-9a-f]{64}$ ]] ||
    die "--sha256 needs 64 hexadecimal digits, not $SHA256."
  [[ ${SIGNATURE:+given} == "${KEY:+given}" ]] || die "--signature and --key go together." \
    "Pass the tarball's .asc file and the public key of its signer."
  for file in "$SOURCE" "$SIGNATURE" "$KEY"; do
    [[ -z $file || -r $file ]] || die "$file does not exist or cannot be read."
  done
  if [[ -d $SOURCE ]]; then
    [[ -z $SHA256$SIGNATURE ]] || die "a folder has no checksum or signature to check." \
      "Pass the tarball instead, or leave out --sha256 and --signature."
    # Every patch would seem to be upstream, and be dropped.
    [[ ! -d $SOURCE/.pc/.power ]] || die "$SOURCE already has the series applied." \
      "Pass a release that is untouched."
  fi
}

require_proof() {
  [[ -n $SHA256$SIGNATURE ]] || die "$1 is not the pinned tarball, so it must be checked." \
    "Pass its checksum with --sha256, or its signature with --signature and --key."
}

# is_genuine TARBALL: whether it passes every check that was asked for.
is_genuine() {
  [[ -z $SHA256 ]] || MYSQL_SHA256=$SHA256 matches_pin "$1" || return
  [[ -z $SIGNATURE ]] ||
    gpgv --homedir "$WORK" --keyring "$WORK/key.gpg" -- "$SIGNATURE" "$1" 2>>"$LOG"
}

# target_version SOURCE
target_version() {
  local version
  version=$(source_version "$1")
  is_version "$version" || die "$1 is not MySQL's source." \
    "Pass mysql-VERSION.tar.gz, or a folder that holds the file MYSQL_VERSION."
  [[ $version == "${VERSION:-$version}" ]] || die "$1 is MySQL $version, not $VERSION." \
    "Pass the source of $VERSION, or name the version that it is."
  echo "$version"
}

get_tarball() {
  local tarball=$SOURCE checksum version complaint=${SHA256:+wrong SHA-256 checksum}
  if [[ -n $SIGNATURE ]]; then
    complaint+="${SHA256:+ or }no good signature by that key (see $LOG)"
    # A keyring of its own, because gpg would accept any key that the user has ever imported.
    gpg --homedir "$WORK" --batch --dearmor <"$KEY" >"$WORK/key.gpg" 2>>"$LOG" ||
      die "$KEY is not an OpenPGP public key." "Pass the key of the tarball's signer."
  fi
  require_proof "${SOURCE:-MySQL $VERSION}"
  if [[ -n $SOURCE ]]; then
    is_genuine "$SOURCE" || die "$SOURCE was refused: $complaint." \
      "Download it again, and check what you compare it with."
  else
    pin_release "$VERSION" ''
    tarball=$TARBALL
    { [[ -f $tarball ]] && is_genuine "$tarball"; } || download_tarball is_genuine "$complaint"
  fi
  version=$(target_version "$tarball")
  checksum=$(sha256sum <"$tarball")
  pin_release "$version" "${checksum%% *}"
  use_tarball "$tarball"
}

# Prints the release's name in the cache, and the checksum to pin. A folder has no checksum.
get_target() (
  local version
  if [[ -d $SOURCE ]]; then
    version=$(target_version "$SOURCE")
    [[ $version == "$MYSQL_VERSION" ]] || pin_release "$version" ''
    use_folder "$SOURCE"
  elif [[ -n $SHA256$SIGNATURE || ${VERSION:-$MYSQL_VERSION} != "$MYSQL_VERSION" ]]; then
    get_tarball
  elif [[ -z $SOURCE && -n $MYSQL_SHA256 ]]; then
    use_pinned_release 0
  elif [[ -n $SOURCE ]] && matches_pin "$SOURCE"; then
    use_tarball "$SOURCE"
  else
    require_proof "${SOURCE:-MySQL $VERSION}"
  fi
  echo "$RELEASE $MYSQL_SHA256"
)
