//! Builds what `--shake` needs on a target, a preloaded library and an odd locale, and applies it.
//!
//! `--shake` finds what an output depends on. It fixes the clock, addresses, random bytes and so
//! on, and then varies one of them at a time.

use std::fmt::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::system::files::{create_folder, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::ask;
use crate::base::system::programs::{self, TRACE_LIBRARIES};
use crate::engine::prepare::Ready;
use crate::model::record::Variation;
use crate::project::config::Target;
use crate::project::config::target::Endian;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::Invocation;

const SOURCE: &str = include_str!("shake.c");
const LIBRARY: &str = "shake.so";
const LOCALE: &str = "shaken";

/// These change the addresses that glibc's allocator gives, with no library of ours.
pub const HEAP_VARIABLES: [(&str, &str); 2] = [
    ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"),
    ("MALLOC_MMAP_THRESHOLD_", "4096"),
];

/// Changes how one target's tools are started, so that they load the library (shake.c) and the
/// locale.
pub struct Shaker {
    /// Holds the library and the locale.
    folder: PathBuf,
}

impl Shaker {
    /// Builds the library and the locale, unless the cache has them. They are then reached through
    /// `link`, because the cache's path may have a space, which the loader cannot take.
    pub fn provide(cache: &Cache, ready: &Ready<'_>, link: &Path) -> Result<Self> {
        let target = ready.target;
        let key = (SOURCE, locale_definition(), &target.cc, target.elf);
        let entry = cache.entry(Area::Builds, "shake", &key)?;
        let _lock = entry.lock(Mode::Exclusive, "the library for --shake")?;
        let done = entry.folder.join("done");
        if !done.exists() {
            create_folder(&entry.folder)?;
            compile_library(&entry.folder, target)?;
            compile_locale(&entry.folder, target.elf.endian)?;
            write_atomically(&done, b"")?;
        }

        ensure!(
            !text_of(link).contains([' ', ',']),
            "--shake needs a TMPDIR without spaces or commas"
        );
        symlink(&entry.folder, link)?;
        let shaker = Self {
            folder: link.to_owned(),
        };
        for (name, invocation) in &ready.tools {
            shaker.prove_library_loads(name, invocation, &ready.env)?;
        }
        Ok(shaker)
    }

    /// A tool that did not load the library would seem to depend on nothing.
    fn prove_library_loads(
        &self,
        name: &str,
        invocation: &Invocation,
        env: &[(String, String)],
    ) -> Result<()> {
        ensure!(
            invocation.loader.is_some(),
            "--shake needs dynamically linked tools, and `{name}` is static or a script"
        );
        let tracing = self
            .shaken(invocation.clone(), Variation::Steady)
            .with_variable(TRACE_LIBRARIES, "1");
        let listing = ask(&mut tracing.command_in(env))?;
        let is_loaded = listing
            .text
            .lines()
            .any(|line| line.starts_with('\t') && line.contains(LIBRARY));
        ensure!(
            listing.success && is_loaded && !listing.text.contains("not found"),
            "`{name}` does not load the library for --shake: {}",
            listing.text.trim()
        );
        Ok(())
    }

    /// `invocation` with everything held still, except for what `variation` names.
    pub fn shaken(&self, mut invocation: Invocation, variation: Variation) -> Invocation {
        let folder = text_of(&self.folder);
        invocation.has_fixed_addresses = true;
        let invocation = invocation
            .with_variable("LD_PRELOAD", &format!("{folder}/{LIBRARY}"))
            .with_variable("SAMEBITS_SHAKE", library_setting(variation));
        match variation {
            Variation::HeapLayout => invocation.with_variables(&HEAP_VARIABLES),
            Variation::Locale => invocation.with_variables(&[
                ("LOCPATH", &folder),
                ("LC_ALL", ""),
                ("LC_NUMERIC", LOCALE),
                ("LC_COLLATE", LOCALE),
                // A made-up time zone, 13 hours ahead of UTC.
                ("TZ", "XYZ-13"),
            ]),
            _ => invocation,
        }
    }

    /// As `shaken` with `Variation::HeapLayout`. Each `number` gives another layout.
    pub fn with_heap_layout(&self, invocation: Invocation, number: u8) -> Invocation {
        self.shaken(invocation, Variation::HeapLayout)
            .with_variable("SAMEBITS_LAYOUT", &number.to_string())
    }
}

/// The letter that tells shake.c what to vary.
fn library_setting(variation: Variation) -> &'static str {
    match variation {
        Variation::HeapLayout => "h",
        Variation::MemoryContents => "m",
        Variation::Clock => "c",
        Variation::ThreadCount => "t",
        Variation::RandomBytes => "r",
        Variation::Steady | Variation::WorkingFolder | Variation::Locale => "-",
    }
}

fn compile_library(folder: &Path, target: &Target) -> Result<()> {
    write_atomically(&folder.join("shake.c"), SOURCE.as_bytes())?;
    let mut command = Command::new(programs::require(&target.cc)?);
    command
        .args(target.target_flag(&target.cc))
        // With builtins, the compiler drops the `memset` before `free`, and turns `malloc` into
        // `calloc`.
        .args(["-O1", "-fno-builtin", "-shared", "-fPIC"])
        .args(["shake.c", "-o", LIBRARY, "-ldl"])
        .current_dir(folder);
    let answer = ask(&mut command)?;
    ensure!(
        answer.success,
        "cannot compile the library for --shake: {}",
        answer.text.trim()
    );
    Ok(())
}

/// A decimal comma, grouped thousands, and an alphabet that runs backwards.
fn locale_definition() -> String {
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
fn compile_locale(folder: &Path, endian: Endian) -> Result<()> {
    write_atomically(
        &folder.join("characters"),
        ascii_character_map()?.as_bytes(),
    )?;
    write_atomically(&folder.join("definition"), locale_definition().as_bytes())?;
    let localedef = programs::require("localedef").context("--shake needs glibc's `localedef`")?;
    let mut command = Command::new(localedef);
    command
        .arg(match endian {
            Endian::Big => "--big-endian",
            Endian::Little => "--little-endian",
        })
        .args(["-c", "--quiet", "-f", "./characters", "-i", "./definition"])
        .arg(format!("./{LOCALE}"))
        .current_dir(folder);
    let answer = ask(&mut command)?;
    // Its status is 1 whenever a category is left undefined, so its files tell whether it worked.
    ensure!(
        folder.join(LOCALE).join("LC_NUMERIC").exists(),
        "cannot make a locale for --shake: {}",
        answer.text.trim()
    );
    Ok(())
}
