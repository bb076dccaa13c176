# shellcheck shell=bash
# Sourced by the benchmarks. Fetches upstream MLIR 19's tests and its standalone example from Debian into
# target/, and sets MLIR_TESTS.

need_packages xz-utils
folder=$PWD/target/upstream

if [[ ! -d $folder/mlir/examples ]]; then
  mkdir -p "$folder"/{sources,lists/partial,partial}
  # The host's own sources, asked for source packages, with a state that is not the host's.
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $file ]] && sed -E 's/^(Types: )?deb( .*)?$/\1deb-src\2/' "$file" >"$folder/sources/${file##*/}"
  done
  printf '#clear APT::Update;\n' >"$folder/apt.conf"
  apt=(apt-get -qq -c "$folder/apt.conf" -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$folder/sources"
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder")
  "${apt[@]}" update || true
  (cd "$folder" && "${apt[@]}" source --download-only llvm-toolchain-19)
  tar -C "$folder/partial" -xf "$folder"/*.orig.tar.xz --strip-components=1 --wildcards '*/mlir/test' \
    '*/mlir/examples/standalone'
  rm -rf "$folder/mlir"
  mv "$folder/partial/mlir" "$folder/mlir"
fi

export MLIR_TESTS=$folder/mlir/test
