# Cargo, rustc and the usual build scripts.

- pattern: '^(?:error: )?failed to run custom build command for'
  means: command-failed
  samples:
    - finds: [error build build]
      log: |
        error: failed to run custom build command for `acme-sys v0.3.0`
        Caused by:
          process didn't exit successfully: `target/debug/build/acme-sys-1/build-script-build` (exit status: 1)

- pattern: 'The system library `(?<name>[^`]+)` required by crate `(?<crate>[^`]+)` was not found'
  sought: pkg-config
  says: "pkg-config did not find {name}, which the crate {crate} needs"
  samples:
    - finds: [error dependency z3]
      log: "  The system library `z3` required by crate `z3-sys` was not found."

- pattern: 'pkg-config has not been configured to support cross-compilation'
  means: may-have-stopped
  name: pkg-config
  says: pkg-config is not set up for the target
  fix: set PKG_CONFIG_SYSROOT_DIR and PKG_CONFIG_LIBDIR to the target's sysroot
  samples:
    - finds: [error dependency pkg-config]
      log: "  pkg-config has not been configured to support cross-compilation."

- pattern: 'The pkg-config command could not be found'
  name: pkg-config
  sought: program
  samples:
    - { finds: [error dependency pkg-config], log: "  The pkg-config command could not be found." }

- pattern: 'Could not find directory of (?<name>OpenSSL) installation|Unable to find (?<name2>libclang)|valid shared libraries matching: \W+(?<name4>[\w.+-]+)|No suitable version of (?<name3>LLVM) was found'
  sought: library
  says: "a build script did not find {name}"
  samples:
    - { finds: [error dependency OpenSSL], log: "  Could not find directory of OpenSSL installation, and this `-sys` crate cannot" }
    - { finds: [error dependency libclang], log: "  Unable to find libclang: \"couldn't find any valid shared libraries\"" }
    - { finds: [error dependency LLVM], log: "error: No suitable version of LLVM was found system-wide or pointed" }

- pattern: 'failed to execute command: No such file|^cargo::?(?:rerun-if|rustc-)'
  means: noise
  samples:
    - { finds: [error dependency ninja], log: "  failed to execute command: No such file or directory (os error 2)\n  is `ninja` not installed?" }

- pattern: '[Ii]s `(?<name>[^`]+)` (?:not )?installed\?|failed to find tool "(?<name2>[^"]+)"|error: linker `(?<name3>[^`]+)` not found|Could not find `(?<name4>protoc)`'
  sought: program
  samples:
    - { finds: [error dependency cmake], log: "  is `cmake` not installed?" }
    - { finds: [error dependency s390x-linux-gnu-gcc], log: "error: linker `s390x-linux-gnu-gcc` not found" }
    - finds: [error dependency clang++]
      log: '  error occurred in cc-rs: failed to find tool "clang++": No such file or directory (os error 2)'

- pattern: '(?:[Ff]ailed to|[Cc]ould not|[Cc]ouldn.t|[Uu]nable to) (?:run|execute|spawn|start) (?:command:? )?[`"]?(?:\S*/)?(?<name>[\w+-]+(?:\.\w+)*).*(?:kind: NotFound|\(os error 2\))'
  sought: program
  samples:
    - finds: [error dependency flatc]
      log: '  failed to run flatc: Os { code: 2, kind: NotFound, message: "No such file or directory" }'

- pattern: 'failed to find correct version \((?<wanted>[^)]+)\) of (?<name>\S+) \(found (?<found>[^)]+)\)'
  sought: program
  says: "a build script needs {name} {wanted}"
  instead: "version {found}"
  samples:
    - { finds: [error dependency llvm-config], log: "  failed to find correct version (19.x.x) of llvm-config (found 14.0.6)" }

- pattern: 'error: could not find native static library `(?<library>[^`]+)`'
  name: "lib{library}.a"
  sought: library
  samples:
    - finds: [error dependency libPolly.a]
      log: "error: could not find native static library `Polly`, perhaps an -L flag is missing?"

- pattern: 'the `(?<name>[^`]+)` target may not be installed'
  says: "Rust's standard library for {name} is not installed"
  fix: "rustup target add {name}"
  samples:
    - finds: [error dependency s390x-unknown-linux-gnu]
      log: |
        error[E0463]: can't find crate for `std`
          = note: the `s390x-unknown-linux-gnu` target may not be installed

- pattern: "^error\\[E0463\\]: can't find crate for `(?:std|core)`"
  means: noise
  samples:
    - { finds: [], log: "error[E0463]: can't find crate for `core`" }

- pattern: '^error: rustc \S+ is not supported by the following packages?:'
  means: noise
  samples:
    - { finds: [error dependency rustc], log: "error: rustc 1.63.0 is not supported by the following packages:\n  a@1.0.0 requires rustc 1.70" }

- pattern: 'requires rustc (?<wanted>\d[\d.]*\d)'
  name: rustc
  says: "a package needs rustc {wanted} or later"
  fix: choose a newer toolchain, or hold the package at an older version in Cargo.lock
  samples:
    - finds: [error dependency rustc]
      log: |
        error: rustc 1.85.0 is not supported by the following package:
          home@0.5.12 requires rustc 1.88

- pattern: 'error: (?:the lock file .* needs to be updated but|cannot update the lock file .* because) --locked was passed'
  name: Cargo.lock
  says: Cargo.lock does not match Cargo.toml
  fix: run `cargo update --workspace`, and commit the file
  samples:
    - finds: [error dependency Cargo.lock]
      log: "error: the lock file /src/Cargo.lock needs to be updated but --locked was passed to prevent this"
    - finds: [error dependency Cargo.lock]
      log: "error: cannot update the lock file /src/Cargo.lock because --locked was passed to prevent this"

- pattern: '`cross` does not provide a Docker image for target (?<name>[\w.-]+)'
  means: switched-off
  says: "cross has no image for {name}, so it builds on the host"
  fix: "name one in Cross.toml, as `image` under target.{name}"
  samples:
    - finds: [warning dependency s390x-unknown-linux-musl]
      log: "[cross] warning: `cross` does not provide a Docker image for target s390x-unknown-linux-musl, specify a custom image"

- pattern: 'no container engine found'
  name: container engine
  says: cross found neither Docker nor podman
  fix: install one of them
  samples:
    - { finds: [error dependency container engine], log: "   0: no container engine found" }

- pattern: '^--> \S+:\d+:\d+$'
  means: place
  samples:
    - finds: [error build build]
      log: |
        error[E0425]: cannot find value `ports` in this scope
         --> src/main.rs:8:20
