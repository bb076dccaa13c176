//! The names in a case's folder, through which the executor, the script and its steps communicate.
//!
//! A step is one start of a tool under test. It goes through the trampoline, which is samebits
//! under the tool's name. Each step's own files are in the folder too; see `step_files`.

/// A folder with a link to the trampoline for each tool. It is first on `PATH`.
pub const TOOLS: &str = "bin";
/// A folder with a link to the trampoline for each helper that the host lacks, such as FileCheck.
pub const HELPER_STUBS: &str = "stand-ins";
/// The folder of `SYMBOLIZER`.
pub const SYMBOLIZER_FOLDER: &str = "stack";
/// A link to the trampoline, which LLVM calls for the names in its stack dump.
pub const SYMBOLIZER: &str = "stack/llvm-symbolizer";
/// How to start each tool (natively, under QEMU or in a reused process), as JSON.
pub const MANIFEST: &str = "samebits-tools.json";

/// The folder in or below which the script starts. Whatever is written there is compared.
pub const WORK: &str = "work";
/// The script's `HOME`.
pub const HOME: &str = "home";
/// The script's `TMPDIR`.
pub const TEMPORARY: &str = "tmp";

pub const SCRIPT: &str = "script";
pub const STDOUT: &str = "stdout";
pub const STDERR: &str = "stderr";
/// A file to which the script appends each RUN line's number before it runs that line.
pub const LINES_REACHED: &str = "lines";
/// The name of each command that the script could not find.
pub const MISSING_COMMANDS: &str = "missing";
/// The name of a helper whose check was not made, because a stub ran in its place.
pub const UNCHECKED: &str = "unchecked";
/// Why a trampoline could not record its step.
pub const TRAMPOLINE_ERROR: &str = "broken";
