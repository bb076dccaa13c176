# The published image: Debian with samebits and the programs that most projects need. See docs/containers.md.
ARG DEBIAN=docker.io/library/debian:12
# The lint job in .github/workflows/ci.yml names the same Rust, whose clippy decides what passes.
ARG RUST=docker.io/library/rust:1.95.0-bookworm
ARG MICROMAMBA=docker.io/mambaorg/micromamba:2.0.5

FROM ${MICROMAMBA} AS micromamba

# Where scripts/in-debian runs the project's own scripts.
FROM ${RUST} AS development
COPY --from=micromamba /bin/micromamba /usr/local/bin/

FROM ${RUST} AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

# A release has its binary already, and replaces this stage with `--build-context binary=FOLDER`.
FROM scratch AS binary
COPY --from=build /source/target/release/samebits /

FROM ${DEBIAN}
RUN case $(dpkg --print-architecture) in amd64) other=aarch64 ;; *) other=x86-64 ;; esac \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      g++ "g++-$other-linux-gnu" g++-s390x-linux-gnu qemu-user cmake ninja-build make ccache pkgconf \
      python3 llvm-19-tools gdb gdb-multiarch git ca-certificates tini \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY --from=binary /samebits /usr/local/bin/samebits
# Tests leave orphans, which something has to reap.
ENTRYPOINT ["tini", "--"]
CMD ["samebits", "--help"]
