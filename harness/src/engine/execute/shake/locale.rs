//! The odd locale under which `--shake` runs a tool.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::system::files::{create_folder, text_of, write_atomically};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::project::config::target::Endian;

pub const NAME: &str = "shaken";

/// Every program can load one of these, whether it is the target's or the host's. A shell or Perl
/// would complain if it could not.
const FOLDERS: [(&str, Endian); 2] = [("little", Endian::Little), ("big", Endian::Big)];

pub fn compile(folder: &Path) -> Result<()> {
    for (name, endian) in FOLDERS {
        compile_for(&folder.join(name), endian)?;
    }
    Ok(())
}

/// The value of `LOCPATH` for what `compile` made in `folder`.
pub fn search_path(folder: &Path) -> String {
    FOLDERS
        .map(|(name, _)| text_of(&folder.join(name)))
        .join(":")
}

/// A decimal comma, grouped thousands, and an alphabet that runs backwards.
pub fn definition() -> String {
    let order: String = (1..128)
        .rev()
        .map(|code| format!("<U{code:04X}>\n"))
        .collect();
    format!(
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3;3\nEND LC_NUMERIC\n\
         LC_COLLATE\norder_start forward\n{order}UNDEFINED\norder_end\nEND LC_COLLATE\n"
    )
}

fn ascii_character_map() -> Result<String> {
    let mut map = String::from("<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n");
    for code in 0..128 {
        writeln!(map, "<U{code:04X}> /x{code:02x}")?;
    }
    Ok(map + "END CHARMAP\n")
}

/// It uses no installed definition, because the host and the sysroot may have no locale but C.
fn compile_for(folder: &Path, endian: Endian) -> Result<()> {
    create_folder(folder)?;
    write_atomically(
        &folder.join("characters"),
        ascii_character_map()?.as_bytes(),
    )?;
    write_atomically(&folder.join("definition"), definition().as_bytes())?;
    let localedef = programs::require("localedef").context("--shake needs glibc's `localedef`")?;
    let mut command = Command::new(localedef);
    command
        .arg(match endian {
            Endian::Big => "--big-endian",
            Endian::Little => "--little-endian",
        })
        .args(["-c", "--quiet", "-f", "./characters", "-i", "./definition"])
        .arg(format!("./{NAME}"))
        .current_dir(folder);
    let answer = ask(&mut command)?;
    // Its status is 1 whenever a category is left undefined, so its files tell whether it worked.
    ensure!(
        folder.join(NAME).join("LC_NUMERIC").exists(),
        "cannot make a locale for --shake: {}",
        answer.text.trim()
    );
    Ok(())
}
