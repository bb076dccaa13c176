# shellcheck shell=bash
# Sourced by the other scripts.

# Goes on in a container, unless this is Debian 12, whose packages the tests and the lints name.
# usage: need_debian_12 [--privileged] SCRIPT [ARGUMENT...]
need_debian_12() {
  if ! grep -qsx 'ID=debian' /etc/os-release || ! grep -qx 'VERSION_ID="12"' /etc/os-release; then
    exec scripts/in-debian "$@"
  fi
}

# Installs those of the given Debian packages that are missing, through sudo when not root.
need_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "error: there is no apt here; install what Debian calls: ${missing[*]}" >&2
    return 2
  fi
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" >&2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
  # A broken third-party source fails the update without mattering here.
  as_root apt-get update -qq >&2 || true
}

# Unpacks the given Debian packages, without their dependencies, into the new folder $1.
unpack_packages() {
  local folder=$1 downloads file
  shift
  apt-cache show "$@" &>/dev/null || update_package_lists
  mkdir -p "$(dirname "$folder")"
  downloads=$(mktemp -d "$folder.XXXXXX")
  (cd "$downloads" && apt-get download -qq -o APT::Sandbox::User=root "$@")
  for file in "$downloads"/*.deb; do dpkg-deb --extract "$file" "$downloads/tree"; done
  mv "$downloads/tree" "$folder"
  rm -r "$downloads"
}
