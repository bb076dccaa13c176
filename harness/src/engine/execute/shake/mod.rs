//! Builds what `--shake` needs on a target, a preloaded library and an odd locale, and applies it.
//!
//! `--shake` finds what an output depends on. It fixes the clock, addresses, random bytes and so
//! on, and then varies one of them at a time.

mod addresses;
mod locale;
mod preload;

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::base::system::files::{create_folder, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::ask;
use crate::base::system::programs::{self, TRACE_LIBRARIES};
use crate::engine::prepare::Ready;
use crate::model::record::Variation;
use crate::project::config::Target;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::elf::Program;
use crate::toolchain::launch::{self, Invocation};
use addresses::Addresses;

const HEADER: (&str, &str) = ("shake.h", include_str!("library/shake.h"));
const SOURCES: [(&str, &str); 5] = [
    ("clock.c", include_str!("library/clock.c")),
    ("heap.c", include_str!("library/heap.c")),
    ("malloc.c", include_str!("library/malloc.c")),
    ("reads.c", include_str!("library/reads.c")),
    ("system.c", include_str!("library/system.c")),
];
const LIBRARY: &str = "shake.so";
/// A program that prints its addresses. It also stands for those that a wrapper script will start.
const PROBE: &str = "probe";
const PROBE_SOURCE: (&str, &str) = ("probe.c", include_str!("library/probe.c"));

/// Where addresses cannot be held still, an output may differ by chance. A variation is then blamed
/// only if this many steady runs agree, and [`CONFIRMING_RUNS`] with the variation all differ from
/// them. Whatever the odds of each output, chance does that in at most one of 1,500 cases.
pub const CONFIRMING_STEADY_RUNS: u8 = 10;
pub const CONFIRMING_RUNS: u8 = 5;

/// These change the addresses that glibc's allocator gives, with no library of ours.
pub const HEAP_VARIABLES: [(&str, &str); 2] = [
    ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"),
    ("MALLOC_MMAP_THRESHOLD_", "4096"),
];

/// Changes how one target's tools are started, so that they and the programs that they start load
/// the library and the locale.
pub struct Shaker {
    /// The value of `LD_PRELOAD`.
    preload: String,
    /// The value of `LOCPATH`.
    locale_path: String,
    addresses: Addresses,
}

impl Shaker {
    /// Builds the library and the locale, unless the cache has them. They are then reached through
    /// links in the new folder `links`, because the cache's path may have a space, which the loader
    /// cannot take.
    pub fn provide(cache: &Cache, ready: &Ready<'_>, links: &Path) -> Result<Self> {
        let target = ready.target;
        let key = (
            HEADER,
            SOURCES,
            PROBE_SOURCE,
            locale::definition(),
            &target.cc,
            target.elf,
        );
        let entry = cache.entry(Area::Builds, "shake", &key)?;
        let _lock = entry.lock(Mode::Exclusive, "the library for --shake")?;
        let done = entry.folder.join("done");
        if !done.exists() {
            create_folder(&entry.folder)?;
            compile_library_and_probe(&entry.folder, target)?;
            locale::compile(&entry.folder)?;
            write_atomically(&done, b"")?;
        }

        ensure!(
            !text_of(links).contains([' ', ',', ':']),
            "--shake needs a TMPDIR without spaces, commas or colons"
        );
        create_folder(links)?;
        let built = links.join("built");
        symlink(&entry.folder, &built)?;
        let probe = Program::read(&built.join(PROBE))?;
        let probe = launch::prove(
            "the probe of --shake",
            &probe,
            target,
            &ready.sysroot,
            &ready.env,
        )?;
        let shaker = Self {
            preload: preload::path(links, LIBRARY, &built.join(LIBRARY), &probe)?,
            locale_path: locale::search_path(&built),
            addresses: Addresses::observe(&probe, &ready.env)?,
        };
        for (name, tool) in &ready.tools {
            let is_script = Program::read(&tool.program)?.kind.is_none();
            let program = if is_script { &probe } else { tool };
            shaker.prove_library_loads(name, program, &ready.env)?;
        }
        Ok(shaker)
    }

    /// Whether the addresses outside the heap stay the same from run to run, unless they are varied.
    pub fn holds_addresses(&self) -> bool {
        self.addresses.are_held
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
            "--shake needs dynamically linked tools, and `{name}` is static"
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
    pub fn shaken(&self, invocation: Invocation, variation: Variation) -> Invocation {
        self.varied(invocation, variation, 0)
    }

    /// As `shaken` with `Variation::HeapLayout`. Each `number` gives another layout.
    pub fn with_heap_layout(&self, invocation: Invocation, number: u8) -> Invocation {
        self.varied(invocation, Variation::HeapLayout, number)
    }

    fn varied(&self, invocation: Invocation, variation: Variation, layout: u8) -> Invocation {
        let invocation = if variation == Variation::LoadAddresses {
            self.addresses.moved(invocation)
        } else {
            self.addresses.held(invocation)
        };
        // The variables have the same length in every run, or they would move the stack.
        let invocation = invocation
            .with_variable("LD_PRELOAD", &self.preload)
            .with_variable("SAMEBITS_SHAKE", library_setting(variation))
            .with_variable("SAMEBITS_LAYOUT", &format!("{layout:03}"));
        match variation {
            Variation::Locale => invocation.with_variables(&[
                ("LOCPATH", &self.locale_path),
                ("LC_ALL", ""),
                ("LC_NUMERIC", locale::NAME),
                ("LC_COLLATE", locale::NAME),
                // A made-up time zone, 13 hours ahead of UTC.
                ("TZ", "XYZ-13"),
            ]),
            _ => invocation,
        }
    }
}

/// The letter that tells the library what to vary.
fn library_setting(variation: Variation) -> &'static str {
    match variation {
        Variation::HeapLayout => "h",
        Variation::MemoryContents => "m",
        Variation::Clock => "c",
        Variation::ThreadCount => "t",
        Variation::RandomBytes => "r",
        Variation::Steady
        | Variation::LoadAddresses
        | Variation::WorkingFolder
        | Variation::Locale => "-",
    }
}

fn compile_library_and_probe(folder: &Path, target: &Target) -> Result<()> {
    for (name, text) in SOURCES.into_iter().chain([HEADER, PROBE_SOURCE]) {
        write_atomically(&folder.join(name), text.as_bytes())?;
    }
    // With builtins, the compiler drops the `memset` before `free`, and turns `malloc` into
    // `calloc`.
    let mut library = vec!["-O2", "-fno-builtin", "-shared", "-fPIC"];
    library.extend(SOURCES.map(|(name, _)| name));
    library.extend(["-o", LIBRARY, "-ldl"]);
    compile(folder, target, &library)?;
    compile(folder, target, &[PROBE_SOURCE.0, "-o", PROBE])
}

fn compile(folder: &Path, target: &Target, args: &[&str]) -> Result<()> {
    let mut command = Command::new(programs::require(&target.cc)?);
    command
        .args(target.target_flag(&target.cc))
        .args(args)
        .current_dir(folder);
    let answer = ask(&mut command)?;
    ensure!(
        answer.success,
        "cannot compile the library for --shake: {}",
        answer.text.trim()
    );
    Ok(())
}
