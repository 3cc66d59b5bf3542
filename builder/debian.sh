# shellcheck shell=bash
# Unpacks Debian packages into the cache, for any architecture or release. apt works from a state
# folder of its own here, so the host's sources and packages stay as they are.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands this.
  echo "${MYSQL_POWER_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
    sort -u | head -n 1)}"
}

# download_packages FOLDER SUITE ARCHITECTURE PACKAGE...: with all that they depend on.
download_packages() {
  local state=$1 suite=$2 architecture=$3 mirror
  [[ -f $DEBIAN_KEYRING ]] ||
    die "fetching $4 needs apt and Debian's keys." "On Ubuntu, install debian-archive-keyring."
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian mirror to fetch $4 from." \
    "Run apt-get update, or put a mirror's address in MYSQL_POWER_DEBIAN_MIRROR."
  mkdir -p "$state"/{lists,archives}/partial "$state/none"
  : >"$state/status"
  echo "deb [signed-by=$DEBIAN_KEYRING] $mirror $suite main" >"$state/sources.list"
  # The host's settings are kept for their proxy; its hooks would act on the host.
  cat >"$state/apt.conf" <<EOT
#clear APT::Architectures;
#clear APT::Update;
#clear DPkg;
APT { Architecture "$architecture"; Architectures { "$architecture"; }; Default-Release ""; };
APT { Install-Recommends "false"; Sandbox::User "$(id -un)"; Update::Error-Mode "any"; };
Acquire::Languages "none";
Acquire::IndexTargets::deb { DEP-11::DefaultEnabled "false"; CNF::DefaultEnabled "false"; };
Dir { Cache "$state"; State "$state"; State::status "$state/status"; };
Dir::Etc { SourceList "$state/sources.list"; SourceParts "$state/none"; };
Dir::Etc { Preferences "$state/status"; PreferencesParts "$state/none"; };
EOT
  logged "Reading Debian's index" apt-get -c "$state/apt.conf" update
  logged "Downloading packages" apt-get -c "$state/apt.conf" install -y --download-only "${@:4}"
}

# debian_root NAME SUITE ARCHITECTURE PACKAGE...
# Prints a folder in which the packages are unpacked, and makes it on first use.
debian_root() (
  local root staging package link
  root=$CACHE/debian/$1-$(sha256sum <<<"$*" | cut -c 1-12)
  staging=$root.staging
  mkdir -p "${root%/*}"
  hold_lock "$root.lock" "the $1 packages"
  if [[ ! -d $root ]]; then
    ((${OFFLINE:-0} == 0)) || die "--offline was given, and the cache has no $1 packages."
    step "Unpacking Debian's $1 packages into the cache"
    need_disk "$CACHE" 1000 "the $1 packages"
    rm -rf "$staging"
    download_packages "$staging/apt" "${@:2}"
    for package in "$staging"/apt/archives/*.deb; do
      dpkg-deb --extract "$package" "$staging/root"
    done
    # QEMU prefers this folder's /etc, /tmp and so on to the host's.
    find "$staging/root" -mindepth 1 -maxdepth 1 ! -name usr ! -name 'lib*' -exec rm -rf {} +
    # Absolute links would lead to the host's libraries.
    find "$staging/root" -lname '/*' -print0 | while read -r -d '' link; do
      ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$staging/root$(readlink "$link")")" "$link"
    done
    mv "$staging/root" "$root"
    rm -rf "$staging"
  fi
  echo "$root"
)
