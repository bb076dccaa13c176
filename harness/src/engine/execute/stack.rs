//! Puts names and lines to a crashed tool's stack, on the host, whatever the tool's architecture.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use crate::base::system::files::{relative, text_of};
use crate::engine::prepare::Ready;
use crate::model::location::Location;
use crate::model::record::Frame;
use crate::project::config::{Build, Config};
use crate::toolchain::launch::Invocation;

const MOST_FRAMES: usize = 32;

/// Remembers what it has looked up: two hundred cases with one crash have one stack.
#[derive(Default)]
pub struct Symbolizer {
    known: Mutex<HashMap<(PathBuf, u64), Vec<Frame>>>,
}

/// Where a tool's modules are on the host, and which sources are the compiler's own.
pub struct Whereabouts<'a> {
    pub invocation: &'a Invocation,
    pub tool: &'a str,
    pub sysroot: &'a str,
    pub build: Option<&'a str>,
    /// Each folder as it was called in the build, and as seen from the configuration.
    pub sources: Vec<(PathBuf, PathBuf)>,
}

impl Symbolizer {
    /// The frames of LLVM's stack dump in `errors`, from where the signal struck outward.
    pub fn frames(&self, errors: &str, at: &Whereabouts<'_>) -> Vec<Frame> {
        let lines = pattern!(r"(?m)^ *#\d+ 0x[0-9a-f]+ (?:.*\((.+)\+0x([0-9a-f]+)\))?")
            .captures_iter(errors);
        let places: Vec<Option<(PathBuf, u64)>> = lines
            .take(MOST_FRAMES)
            .map(|line| {
                Some((
                    at.on_host(line.get(1)?.as_str()),
                    u64::from_str_radix(&line[2], 16).ok()?,
                ))
            })
            .collect();
        let resolve = |place: &Option<(PathBuf, u64)>, back: u64| {
            place.as_ref().map_or(Vec::new(), |(module, offset)| {
                self.look_up(module, offset.saturating_sub(back), at)
            })
        };

        // Below LLVM's handler lies the kernel's return stub, and below that the faulting instruction.
        let is_handler = |place| {
            resolve(place, 1)
                .iter()
                .any(|frame| frame.function.contains("RunSignalHandlers"))
        };
        let struck = places
            .iter()
            .take(5)
            .position(is_handler)
            .map_or(0, |handlers| handlers + 3);
        // Every other address is one to return to, so the call is just before it.
        places
            .iter()
            .skip(struck)
            .enumerate()
            .flat_map(|(depth, place)| resolve(place, u64::from(depth > 0)))
            .take(MOST_FRAMES * 2)
            .collect()
    }

    fn look_up(&self, module: &Path, offset: u64, at: &Whereabouts<'_>) -> Vec<Frame> {
        let Ok(mut known) = self.known.lock() else {
            return Vec::new();
        };
        known
            .entry((module.to_owned(), offset))
            .or_insert_with(|| symbolize(module, offset, at))
            .clone()
    }
}

/// Each folder of the compiler's sources as it was called in the build, and as seen from the configuration.
pub fn source_folders(config: &Config, ready: &Ready<'_>) -> Vec<(PathBuf, PathBuf)> {
    let mut sources = vec![(config.root.clone(), PathBuf::new())];
    if let Some(Build::Cmake { source, .. }) = &config.build {
        sources.push((source.clone(), relative(source, &config.root)));
    }
    if let Some(old) = ready.formerly.as_ref().map(|old| Path::new(&old.root)) {
        let moved = |(_, seen): (PathBuf, PathBuf)| {
            let up = seen
                .components()
                .take_while(|part| *part == Component::ParentDir)
                .count();
            Some((
                old.ancestors()
                    .nth(up)?
                    .join(seen.components().skip(up).collect::<PathBuf>()),
                seen,
            ))
        };
        sources.extend(sources.clone().into_iter().filter_map(moved));
    }
    sources
}

/// Cargo names a file from the top of the workspace, which is the package's folder or one above it.
pub fn of_panic(config: &Config, Location { file, line }: Location) -> Frame {
    let source = config
        .cargo()
        .map_or(&config.root, |settings| &settings.source);
    let own = source
        .ancestors()
        .map(|folder| folder.join(&file))
        .find(|path| !file.starts_with('/') && path.is_file());
    let own = own.map(|path| text_of(&relative(&path, &config.root)));
    Frame {
        function: "panic".into(),
        is_own: own.is_some(),
        file: own.or(Some(file)),
        line: Some(line),
    }
}

impl Whereabouts<'_> {
    fn on_host(&self, module: &str) -> PathBuf {
        // A program started through its loader reports the loader's path as its own.
        let is_program = module == self.tool
            || Path::new(module).canonicalize().ok()
                == self.invocation.executable.canonicalize().ok();
        let inside = PathBuf::from(format!("{}{module}", self.sysroot));
        match () {
            () if is_program => self.invocation.program.clone(),
            () if self.invocation.is_emulated && inside.exists() => inside,
            () => PathBuf::from(module),
        }
    }
}

/// The frame at `offset`, preceded by those inlined into it.
fn symbolize(module: &Path, offset: u64, at: &Whereabouts<'_>) -> Vec<Frame> {
    let name = module.file_name().unwrap_or_default().display();
    let is_own_module = module.canonicalize().ok() == at.invocation.program.canonicalize().ok()
        || at.build.is_some_and(|build| module.starts_with(build));
    let frame = |function: Option<String>, file: Option<&str>, line| {
        let own_file = file
            .and_then(|file| {
                at.sources.iter().find_map(|(built, seen)| {
                    Some(seen.join(Path::new(file).strip_prefix(built).ok()?))
                })
            })
            .map(|file| text_of(&file));
        let is_library = function.as_ref().is_some_and(|name| {
            pattern!(r"^(\S+ )?(llvm|std|__\w+|mlir::detail)::|^_").is_match(name)
        });
        Frame {
            is_own: own_file.is_some() || (file.is_none() && is_own_module && !is_library),
            function: function.unwrap_or_else(|| format!("{name}+{offset:#x}")),
            file: own_file.or_else(|| Some(text_of(Path::new(Path::new(file?).file_name()?)))),
            line,
        }
    };
    let Ok(loader) = addr2line::Loader::new(module) else {
        return vec![frame(None, None, None)];
    };
    let symbol = || {
        loader
            .find_symbol(offset)
            .map(|raw| addr2line::demangle_auto(raw.into(), None).into_owned())
    };
    let mut frames = Vec::new();
    if let Ok(mut found) = loader.find_frames(offset) {
        while let Ok(Some(each)) = found.next() {
            let function = each.function.and_then(|function| {
                Some(
                    addr2line::demangle_auto(function.raw_name().ok()?, function.language)
                        .into_owned(),
                )
            });
            frames.push(frame(
                function.or_else(symbol),
                each.location.as_ref().and_then(|place| place.file),
                each.location.as_ref().and_then(|place| place.line),
            ));
        }
    }
    if frames.is_empty() {
        frames.push(frame(symbol(), None, None));
    }
    frames
}
