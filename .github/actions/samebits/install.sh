#!/usr/bin/env bash
# Installs the version of samebits that this copy of the action belongs to, into $RUNNER_TEMP/samebits-bin and on PATH.
# It fetches that version's release, or with FROM_SOURCE=true compiles it. SAMEBITS_REPOSITORY names the repository that
# has the release, and is compiled into the binary.
set -euo pipefail

source=$(cd "$(dirname "$0")/../../.." && pwd)
folder=$RUNNER_TEMP/samebits-bin
mkdir -p "$folder"

if [[ ${FROM_SOURCE:-} == true ]]; then
  # Build a copy elsewhere, so that the caller's Cargo workspace, settings and toolchain file do not apply.
  copy=$(mktemp -d "$RUNNER_TEMP/samebits-source-XXXXXX")
  cp -r "$source"/{Cargo.toml,Cargo.lock,harness,targets} "$copy"
  # It is static, like a release, because it also runs in images that have an older C library.
  triple=$(uname -m)-unknown-linux-gnu
  (cd "$copy" && RUSTFLAGS='-C target-feature=+crt-static' cargo build --release --locked --target "$triple" --target-dir target)
  cp "$copy/target/$triple/release/samebits" "$folder/samebits"
else
  version=$(sed -n '0,/^version = /s/^version = "\(.*\)"$/\1/p' "$source/Cargo.toml")
  file=samebits-$(uname -m)-linux.tar.gz
  url=${RELEASES:-$GITHUB_SERVER_URL/$SAMEBITS_REPOSITORY/releases/download}/v$version/$file
  cd "$folder"
  if ! curl --fail --silent --show-error --location --retry 4 --max-time 300 --remote-name-all "$url" "$url.sha256" ||
    [[ ! -f $file ]]; then
    echo "::error::Cannot fetch $url. Set the input \`releases\`, or \`from-source: true\` in a job that has Cargo."
    exit 1
  fi
  sha256sum --check --quiet "$file.sha256"
  tar --extract --file "$file" samebits
  rm "$file" "$file.sha256"
fi

"$folder/samebits" --version
echo "$folder" >>"$GITHUB_PATH"
