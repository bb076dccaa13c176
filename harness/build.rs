//! What the package needs beyond its Rust source.

fn main() {
    // It is embedded in the binary, so a new file there must trigger a build.
    println!("cargo::rerun-if-changed=targets");

    // Every step starts the binary again as its trampoline, and relocating it would double that cost.
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_ENV") == "gnu"
        && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
