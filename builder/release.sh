# shellcheck shell=bash
# Gets the untouched MySQL release, checks it and unpacks it into the cache.
# A release is named after its content, and never changes once it is there.

RELEASES=$CACHE/releases
RELEASE_MIB=1500
# How the user can hand over a tarball that could not be downloaded.
SOURCE_OPTION=--source

# pin_release VERSION SHA256: chooses the release that the functions below get and check.
pin_release() {
  MYSQL_VERSION=$1 MYSQL_SHA256=$2
  PINNED_RELEASE=$MYSQL_VERSION-${MYSQL_SHA256:0:12}
  TARBALL=$CACHE/downloads/mysql-$MYSQL_VERSION.tar.gz
}
pin_release "$MYSQL_VERSION" "$MYSQL_SHA256"

# The version of a folder or tarball, if it is MySQL. The file was named VERSION before 8.0.
source_version() {
  if [[ -d $1 ]]; then
    cat "$1/MYSQL_VERSION" "$1/VERSION" || true
  else
    tar --extract --to-stdout --file "$1" --wildcards --no-wildcards-match-slash \
      '*/MYSQL_VERSION' '*/VERSION' || true
  fi 2>/dev/null | tr -d '\r' | sed -nE 's/^MYSQL_VERSION_(MAJOR|MINOR|PATCH)=//p' | paste -s -d .
}

# check_version WHERE VERSION
check_version() {
  local version=$2
  [[ -n $version ]] || die "$1 is not MySQL's source." \
    "Pass mysql-$MYSQL_VERSION.tar.gz or a folder unpacked from it, or leave out --source."
  [[ $version == "$MYSQL_VERSION" ]] ||
    die "$1 is MySQL $version, and this series is for MySQL $MYSQL_VERSION only." \
      "Pass the source of $MYSQL_VERSION, or leave out --source to download it."
}

check_folder_version() {
  check_version "$1" "$(source_version "$1")"
}

matches_pin() {
  [[ $(sha256sum <"$1") == "$MYSQL_SHA256 "* ]]
}

check_tarball() {
  matches_pin "$1" && return
  local version
  version=$(source_version "$1")
  [[ -z $version ]] || check_version "$1" "$version"
  die "$1 has the wrong SHA-256 checksum: it is damaged, or not Oracle's tarball." \
    "Expected $MYSQL_SHA256" "Download mysql-$MYSQL_VERSION.tar.gz again, or leave out --source."
}

download_addresses() {
  local mirror mirrors=${MYSQL_POWER_DEBIAN_MIRROR:-} line=${MYSQL_VERSION%.*}
  if [[ -z $mirrors ]] && command -v apt-get >/dev/null; then
    # shellcheck disable=SC2016 # apt expands this.
    mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u)
  fi
  for mirror in $mirrors; do
    echo "${mirror%/}/pool/main/m/mysql-$line/mysql-${line}_$MYSQL_VERSION.orig.tar.gz"
  done
  mirror=${MYSQL_POWER_ORACLE_MIRROR:-https://cdn.mysql.com}
  echo "${mirror%/}/Downloads/MySQL-$line/mysql-$MYSQL_VERSION.tar.gz"
  echo "${mirror%/}/archives/mysql-$line/mysql-$MYSQL_VERSION.tar.gz"
}

# download_tarball CHECK COMPLAINT: keeps the first download that the function CHECK accepts.
download_tarball() {
  local address reason failures=() partial=$TARBALL.partial progress=--silent
  mkdir -p "${TARBALL%/*}"
  need_disk "$CACHE" 500 "the download"
  [[ -t 2 ]] && progress=--progress-bar
  while read -r address; do
    step "Downloading $address"
    if ! reason=$(curl "$progress" --fail --location --connect-timeout 20 --speed-limit 1000 \
      --speed-time 60 --write-out '%{http_code}' --output "$partial" "$address"); then
      reason="the transfer failed (HTTP status $reason)"
    elif "$1" "$partial"; then
      mv "$partial" "$TARBALL"
      return
    else
      reason=$2
    fi
    failures+=("$address: $reason")
    rm -f "$partial"
  done < <(download_addresses)
  die "could not download MySQL $MYSQL_VERSION." "${failures[@]}" \
    "Get mysql-$MYSQL_VERSION.tar.gz another way and pass it with $SOURCE_OPTION."
}

# store_release NAME COMMAND...: the command fills the folder given as its last argument.
store_release() {
  local name=$1 staging=$RELEASES/.staging
  shift
  [[ ! -d $RELEASES/$name ]] || return 0
  need_disk "$CACHE" "$RELEASE_MIB" "MySQL's source"
  step "Unpacking MySQL $MYSQL_VERSION"
  rm -rf "$staging"
  mkdir -p "$staging"
  logged "Unpacking the source" "$@" "$staging"
  mv "$staging" "$RELEASES/$name"
}

unpack_tarball() {
  tar --extract --no-same-owner --strip-components=1 --file "$1" --directory "$2"
}

unpack_checkout() {
  git -C "$1" archive HEAD | tar --extract --no-same-owner --directory "$2"
}

copy_tree() {
  rsync --recursive --links --perms --times --chmod=u+w --exclude=/.git --exclude=/.pc "$1/" "$2/"
}

use_tarball() {
  RELEASE=$PINNED_RELEASE
  store_release "$RELEASE" unpack_tarball "$1"
}

use_folder() {
  local digest
  check_folder_version "$1"
  digest=$(tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner \
    --exclude=./.git --exclude=./.pc --directory "$1" . | sha256sum)
  RELEASE=$MYSQL_VERSION-tree-${digest:0:12}
  store_release "$RELEASE" copy_tree "$1"
}

use_checkout() {
  check_folder_version "$1"
  RELEASE=$MYSQL_VERSION-git-$(git -C "$1" rev-parse --short=12 'HEAD^{tree}')
  store_release "$RELEASE" unpack_checkout "$1"
}

use_pinned_release() {
  RELEASE=$PINNED_RELEASE
  [[ ! -d $RELEASES/$RELEASE ]] || return 0
  [[ -n $MYSQL_SHA256 ]] || die "release.conf has no checksum: the series was rebased onto a folder." \
    "Pass that folder with $SOURCE_OPTION."
  if [[ ! -f $TARBALL ]] || ! matches_pin "$TARBALL"; then
    (($1 == 0)) || die "--offline was given, and the cache has no whole copy of MySQL's source." \
      "Pass mysql-$MYSQL_VERSION.tar.gz with --source."
    download_tarball matches_pin "wrong SHA-256 checksum"
  fi
  use_tarball "$TARBALL"
}

# find_release SOURCE OFFLINE: sets RELEASE to the name of a folder in RELEASES.
find_release() {
  local source=$1 previous
  previous=$(tree_release)
  if [[ -d $source ]]; then
    use_folder "$source"
  elif [[ -n $source ]]; then
    [[ -f $source ]] || die "--source: $source does not exist."
    check_tarball "$source"
    use_tarball "$source"
  elif [[ -e $TREE/.git ]]; then
    use_checkout "$TREE"
  elif [[ $previous == "$MYSQL_VERSION"-tree-* ]]; then
    RELEASE=$previous
    [[ -d $RELEASES/$RELEASE ]] ||
      die "mysql-src/ was made from a folder that is no longer in the cache." \
        "Pass that folder with --source again."
  else
    use_pinned_release "$2"
  fi
}
