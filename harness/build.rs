//! `targets/` is embedded in the binary, so a new file there must trigger a build.

fn main() {
    println!("cargo::rerun-if-changed=targets");
}
