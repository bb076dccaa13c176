//! What `--shake` needs on a target: a preloaded library, and a locale unlike C.

use std::fmt::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::system::files::{create_folder, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::engine::prepare::Ready;
use crate::model::record::Variation;
use crate::project::config::target::Endian;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::Invocation;

const SOURCE: &str = include_str!("shake.c");
const LIBRARY: &str = "shake.so";
const LOCALE: &str = "shaken";

pub struct Kit {
    folder: PathBuf,
}

impl Kit {
    /// Builds the kit in the cache if need be, and reaches it through `link`: the loader cannot
    /// take a path with a space in it.
    pub fn provide(cache: &Cache, ready: &Ready<'_>, link: &Path) -> Result<Self> {
        let target = ready.target;
        let entry = cache.entry(
            Area::Builds,
            "shake",
            &(SOURCE, locale_definition(), &target.cc, target.elf),
        )?;
        let _alone = entry.lock(Mode::Exclusive, "the library for --shake")?;
        let (folder, done) = (&entry.folder, entry.folder.join("done"));
        if !done.exists() {
            create_folder(folder)?;
            write_atomically(&folder.join("shake.c"), SOURCE.as_bytes())?;
            let mut compile = Command::new(programs::require(&target.cc)?);
            // Without builtins, or the compiler drops the `memset` before `free` and turns `malloc` into `calloc`.
            compile.args(target.selector(&target.cc)).args([
                "-O1",
                "-fno-builtin",
                "-shared",
                "-fPIC",
                "shake.c",
                "-o",
                LIBRARY,
                "-ldl",
            ]);
            let answer = ask(compile.current_dir(folder))?;
            ensure!(
                answer.success,
                "cannot compile the library for --shake: {}",
                answer.text.trim()
            );
            compile_locale(folder, target.elf.endian)?;
            write_atomically(&done, b"")?;
        }
        ensure!(
            !text_of(link).contains([' ', ',']),
            "--shake needs a TMPDIR without spaces or commas"
        );
        symlink(folder, link)?;
        let kit = Self {
            folder: link.to_owned(),
        };
        ready
            .tools
            .iter()
            .try_for_each(|(name, invocation)| kit.prove(name, invocation, ready))?;
        Ok(kit)
    }

    /// A tool that ignored the library would seem to depend on nothing.
    fn prove(&self, name: &str, invocation: &Invocation, ready: &Ready<'_>) -> Result<()> {
        ensure!(
            invocation.loader.is_some(),
            "--shake needs dynamically linked tools, and `{name}` is static or a script"
        );
        let traced = self
            .shaken(invocation, Variation::Steady)
            .with_variable(TRACE_LIBRARIES, "1");
        let answer = ask(&mut traced.command_in(&ready.env))?;
        let is_loaded = answer
            .text
            .lines()
            .any(|line| line.starts_with('\t') && line.contains(LIBRARY));
        ensure!(
            answer.success && is_loaded && !answer.text.contains("not found"),
            "`{name}` does not load the library for --shake: {}",
            answer.text.trim()
        );
        Ok(())
    }

    /// `invocation` with everything held still, except for what `variation` names.
    pub fn shaken(&self, invocation: &Invocation, variation: Variation) -> Invocation {
        let folder = text_of(&self.folder);
        let (letter, variables): (&str, &[(&str, &str)]) = match variation {
            Variation::Steady | Variation::WorkingFolder => ("-", &[]),
            Variation::HeapLayout => ("h", &HEAP_VARIABLES),
            Variation::MemoryContents => ("m", &[]),
            Variation::Clock => ("c", &[]),
            Variation::ThreadCount => ("t", &[]),
            Variation::RandomBytes => ("r", &[]),
            Variation::Locale => (
                "-",
                &[
                    ("LOCPATH", &folder),
                    ("LC_ALL", ""),
                    ("LC_NUMERIC", LOCALE),
                    ("LC_COLLATE", LOCALE),
                    ("TZ", "XYZ-13"),
                ],
            ),
        };
        let steady = Invocation {
            has_fixed_addresses: true,
            ..invocation.clone()
        };
        let steady = steady
            .with_variable("LD_PRELOAD", &format!("{folder}/{LIBRARY}"))
            .with_variable("SAMEBITS_SHAKE", letter);
        variables.iter().fold(steady, |invocation, (name, value)| {
            invocation.with_variable(name, value)
        })
    }
}

/// These move glibc's heap with no library of ours.
pub const HEAP_VARIABLES: [(&str, &str); 2] = [
    ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"),
    ("MALLOC_MMAP_THRESHOLD_", "4096"),
];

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

/// Made from nothing, because neither the host nor a sysroot need have any locale but C.
fn compile_locale(folder: &Path, endian: Endian) -> Result<()> {
    let mut characters = String::from("<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n");
    (0..128).try_for_each(|code| writeln!(characters, "<U{code:04X}> /x{code:02x}"))?;
    write_atomically(
        &folder.join("characters"),
        (characters + "END CHARMAP\n").as_bytes(),
    )?;
    write_atomically(&folder.join("definition"), locale_definition().as_bytes())?;
    let mut command =
        Command::new(programs::require("localedef").context("--shake needs glibc's `localedef`")?);
    command.arg(if endian == Endian::Big {
        "--big-endian"
    } else {
        "--little-endian"
    });
    // Its status is 1 whenever a category is left undefined, so the files decide.
    let answer = ask(command
        .args([
            "-c",
            "--quiet",
            "-f",
            "./characters",
            "-i",
            "./definition",
            &format!("./{LOCALE}"),
        ])
        .current_dir(folder))?;
    ensure!(
        folder.join(LOCALE).join("LC_NUMERIC").exists(),
        "cannot make a locale for --shake: {}",
        answer.text.trim()
    );
    Ok(())
}
