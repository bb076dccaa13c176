//! Tells Cargo when to rebuild the package, and how to link its binary.

use std::env;

fn main() {
    // The folder is embedded in the binary, so a new file in it must trigger a build.
    println!("cargo::rerun-if-changed=targets");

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
