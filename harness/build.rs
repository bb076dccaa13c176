//! Tells Cargo when to rebuild the package, and how to link its binary.

use std::env;

const FOLDER_IN_CONTAINER: &str = "/.samebits";

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        println!(
            "cargo::error=samebits runs only on Linux. Elsewhere, scripts/samebits-in-container \
             runs its image under podman or Docker; see docs/containers.md"
        );
    }

    // The folder is embedded in the binary, so a new file in it must trigger a build.
    println!("cargo::rerun-if-changed=targets");

    // Nothing reads a program's soname. It keeps a place for the folder in which a copy of the
    // binary finds the host's libraries in a container; see `toolchain/container/own_copy.rs`.
    println!("cargo::rustc-env=SAMEBITS_FOLDER_IN_CONTAINER={FOLDER_IN_CONTAINER}");
    if links_glibc_dynamically() {
        println!("cargo::rustc-link-arg-bins=-Wl,-soname,{FOLDER_IN_CONTAINER}");
    }

    // Every step starts this binary again, as the trampoline that launches the tool. Relocating a
    // position-independent binary would double the cost of that start.
    if links_glibc_dynamically() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

fn links_glibc_dynamically() -> bool {
    let c_library = env::var("CARGO_CFG_TARGET_ENV").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    c_library == "gnu" && !features.contains("crt-static")
}
