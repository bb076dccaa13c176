//! Symbolizes a crashed tool's stack dump on the host, whatever the tool's architecture.
//!
//! The tool's own LLVM prints only modules and offsets, because samebits gives it a stub for a
//! symbolizer. The frames let a report point at the project's code that crashed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use addr2line::{Loader, demangle_auto};

use super::project_files::ProjectFiles;
use crate::analysis::diagnose::last_words::{self, Assertion};
use crate::base::system::files::{relative, text_of};
use crate::engine::prepare::Ready;
use crate::model::location::Location;
use crate::model::record::Frame;
use crate::project::config::Config;
use crate::toolchain::launch::Invocation;

/// Only this many of the innermost lines of a dump are read.
const MOST_ADDRESSES: usize = 32;
/// An address has several frames if functions were inlined there.
const MOST_FRAMES: usize = 64;
/// LLVM's `RunSignalHandlers` is looked for among this many innermost addresses.
const DEEPEST_HANDLER: usize = 5;
/// After `RunSignalHandlers` come LLVM's signal handler, the kernel's return stub, and the fault.
const HANDLER_TO_FAULT: usize = 3;

/// An offset in a program or library on the host.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    module: PathBuf,
    offset: u64,
}

impl Address {
    /// A return address is just past its call, and may belong to the next line.
    fn call_site(&self) -> Self {
        Self {
            module: self.module.clone(),
            offset: self.offset.saturating_sub(1),
        }
    }
}

/// Remembers what it has looked up, since all the cases that hit one crash have the same stack.
#[derive(Default)]
pub struct Symbolizer {
    known: Mutex<HashMap<Address, Vec<Frame>>>,
}

impl Symbolizer {
    /// The frames that `errors` tells of, from the fault outward. An assertion of the project's
    /// names its own frame, which stands in where the stack is missing or has no lines.
    pub fn frames(&self, errors: &str, tool: &CrashedTool<'_>) -> Vec<Frame> {
        let mut frames = self.frames_of_dump(errors, tool);
        if let Some(asserting) = tool.asserting_frame(errors)
            && frames.iter().all(|frame| frame.file != asserting.file)
        {
            let innermost_own = frames.iter().position(|frame| frame.is_own);
            frames.insert(innermost_own.unwrap_or(0), asserting);
        }
        frames
    }

    fn frames_of_dump(&self, errors: &str, tool: &CrashedTool<'_>) -> Vec<Frame> {
        let addresses = parse_stack_dump(errors, tool);
        let fault = addresses
            .iter()
            .take(DEEPEST_HANDLER)
            .position(|address| self.is_signal_handler(address.as_ref(), tool))
            .map_or(0, |handler| handler + HANDLER_TO_FAULT);

        let mut frames = Vec::new();
        for (depth, address) in addresses.into_iter().skip(fault).enumerate() {
            match address {
                Some(address) if depth == 0 => frames.extend(self.look_up(address, tool)),
                Some(address) => frames.extend(self.look_up(address.call_site(), tool)),
                None => {}
            }
            if frames.len() >= MOST_FRAMES {
                frames.truncate(MOST_FRAMES);
                break;
            }
        }
        frames
    }

    fn is_signal_handler(&self, address: Option<&Address>, tool: &CrashedTool<'_>) -> bool {
        let Some(address) = address else {
            return false;
        };
        self.look_up(address.call_site(), tool)
            .iter()
            .any(|frame| frame.function.contains("RunSignalHandlers"))
    }

    fn look_up(&self, address: Address, tool: &CrashedTool<'_>) -> Vec<Frame> {
        let Ok(mut known) = self.known.lock() else {
            return Vec::new();
        };
        known
            .entry(address)
            .or_insert_with_key(|address| symbolize(address, tool))
            .clone()
    }
}

/// One item for each line of the dump, innermost first. It is `None` if the line names no module.
fn parse_stack_dump(errors: &str, tool: &CrashedTool<'_>) -> Vec<Option<Address>> {
    // Such as ` #3 0x0000555d1c2f (/bin/tool+0x1c2f)`.
    pattern!(r"(?m)^ *#\d+ 0x[0-9a-f]+ (?:.*\((.+)\+0x([0-9a-f]+)\))?")
        .captures_iter(errors)
        .take(MOST_ADDRESSES)
        .map(|line| {
            Some(Address {
                module: tool.module_on_host(line.get(1)?.as_str()),
                offset: u64::from_str_radix(&line[2], 16).ok()?,
            })
        })
        .collect()
}

/// The frame at `address`, preceded by those inlined into it.
fn symbolize(address: &Address, tool: &CrashedTool<'_>) -> Vec<Frame> {
    let Ok(loader) = Loader::new(&address.module) else {
        return vec![tool.frame(address, None, None)];
    };
    let symbol = || {
        let name = loader.find_symbol(address.offset)?;
        Some(demangle_auto(name.into(), None).into_owned())
    };
    let mut frames = Vec::new();
    if let Ok(mut found) = loader.find_frames(address.offset) {
        while let Ok(Some(frame)) = found.next() {
            let function = frame.function.and_then(|function| {
                let name = function.raw_name().ok()?;
                Some(demangle_auto(name, function.language).into_owned())
            });
            frames.push(tool.frame(address, function.or_else(symbol), frame.location));
        }
    }
    // Without debug information there is only the symbol table.
    if frames.is_empty() {
        frames.push(tool.frame(address, symbol(), None));
    }
    frames
}

/// Knows where a tool's modules are on the host, and which code is the project's own.
pub struct CrashedTool<'a> {
    name: &'a str,
    invocation: &'a Invocation,
    sysroot: &'a str,
    build_folder: Option<&'a str>,
    files: ProjectFiles<'a>,
}

impl<'a> CrashedTool<'a> {
    pub fn new(
        name: &'a str,
        invocation: &'a Invocation,
        config: &'a Config,
        ready: &'a Ready<'_>,
    ) -> Self {
        Self {
            name,
            invocation,
            sysroot: &ready.places.sysroot,
            build_folder: ready.places.build.as_deref(),
            files: ProjectFiles::new(config, ready),
        }
    }

    /// The host's path of the program or library that the stack dump calls `module`.
    fn module_on_host(&self, module: &str) -> PathBuf {
        // A program that was started through its loader reports the loader's path as its own.
        if module == self.name || is_same_file(Path::new(module), &self.invocation.executable) {
            return self.invocation.program.clone();
        }
        let in_sysroot = PathBuf::from(format!("{}{module}", self.sysroot));
        if self.invocation.is_emulated && in_sysroot.exists() {
            in_sysroot
        } else {
            PathBuf::from(module)
        }
    }

    fn frame(
        &self,
        address: &Address,
        function: Option<String>,
        location: Option<addr2line::Location<'_>>,
    ) -> Frame {
        let file = location.as_ref().and_then(|location| location.file);
        let project_file = file.and_then(|file| self.files.name_of(Path::new(file)));
        let is_own = match file {
            Some(_) => project_file.is_some(),
            None => {
                self.is_own_module(&address.module)
                    && !function.as_deref().is_some_and(is_library_function)
            }
        };
        let file_name = file.and_then(|file| Path::new(file).file_name());
        let module_name = address.module.file_name().unwrap_or_default().display();
        Frame {
            is_own,
            function: function.unwrap_or_else(|| format!("{module_name}+{:#x}", address.offset)),
            file: project_file.or(file_name.map(|name| text_of(Path::new(name)))),
            line: location.and_then(|location| location.line),
        }
    }

    /// The frame of the assertion that failed, if that is in the project's code.
    fn asserting_frame(&self, errors: &str) -> Option<Frame> {
        let Assertion { location, function } = last_words::assertion(errors)?;
        let file = self
            .files
            .name_of_asserting_file(Path::new(&location.file))?;
        Some(Frame {
            function: match function {
                Some(function) => function_in_assertion(function),
                None => location.file_name().to_owned(),
            },
            file: Some(file),
            line: Some(location.line),
            is_own: true,
        })
    }

    fn is_own_module(&self, module: &Path) -> bool {
        is_same_file(module, &self.invocation.program)
            || self
                .build_folder
                .is_some_and(|build| module.starts_with(build))
    }
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().ok() == second.canonicalize().ok()
}

/// LLVM's and the C++ library's templates are compiled into the project's own modules.
fn is_library_function(name: &str) -> bool {
    // A library's namespace, perhaps after a return type, or a reserved name.
    pattern!(r"^(\S+ )?(llvm|std|__\w+|mlir::detail)::|^_").is_match(name)
}

/// GCC's spelling, such as `virtual void {anonymous}::P::run()::<lambda(int)> [with T = int]`, as
/// near to the demangler's as is needed to give the same bare name.
fn function_in_assertion(function: &str) -> String {
    function
        .replace("{anonymous}::", "")
        .replace("::<lambda", "::operator()<lambda")
        .replace(" *", "* ")
        .replace(" &", "& ")
}

/// The one frame of a Rust panic at `location`.
pub fn panic_frame(config: &Config, location: Location) -> Frame {
    let project_file = cargo_source_file(config, &location.file);
    Frame {
        function: "panic".into(),
        is_own: project_file.is_some(),
        file: Some(project_file.unwrap_or(location.file)),
        line: Some(location.line),
    }
}

/// The path of `file` from the configuration. Cargo names the project's files from the top of the
/// workspace, which is the package's folder or one above it, and all others absolutely.
fn cargo_source_file(config: &Config, file: &str) -> Option<String> {
    if file.starts_with('/') {
        return None;
    }
    let package = config.cargo().map_or(&config.root, |cargo| &cargo.source);
    let path = package
        .ancestors()
        .map(|folder| folder.join(file))
        .find(|path| path.is_file())?;
    Some(text_of(&relative(&path, &config.root)))
}
