//! Scripts that stand in for the host's compilers and make, and start them through the recorder.

use std::ffi::OsString;
use std::{env, fs};

use anyhow::Result;

use crate::base::system::files::{create_folder, text_of, write_script};
use crate::base::system::programs;
use crate::base::text::quote;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::compilers::recorded_call;

/// The name of their folder.
pub const STAND_INS: &str = "stand-ins";

/// A PATH on which the host's compilers and make are recorded too, for a script that ignores `$CC`.
pub fn path_with_stand_ins(dir: &BuildDir<'_>) -> Result<OsString> {
    let folder = dir.state(STAND_INS);
    create_folder(&folder)?;
    let path = env::var_os("PATH").unwrap_or_default();
    let entries = env::split_paths(&path).flat_map(fs::read_dir).flatten();
    // The folder's own entries are looked at too, as their programs may have gone.
    for entry in entries.chain(fs::read_dir(&folder)?).flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let role = match &*name {
            "make" | "gmake" => "make",
            "ninja" => "ninja",
            _ if is_compiler(&name) => "compiler",
            _ => continue,
        };
        let stand_in = folder.join(&*name);
        let Some(program) = programs::find(&name) else {
            let _ = fs::remove_file(stand_in);
            continue;
        };
        let command = format!(r#"{} "$@""#, quote(&text_of(&program)));
        write_script(
            &stand_in,
            &recorded_call(&dir.entry.folder, &[role], &command),
        )?;
    }
    Ok(env::join_paths(
        std::iter::once(folder).chain(env::split_paths(&path)),
    )?)
}

fn is_compiler(name: &str) -> bool {
    pattern!(r"^(\w+-(\w+-)?linux-\w+-)?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?$")
        .is_match(name)
}
