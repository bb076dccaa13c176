//! The recorder: samebits itself, started by a wrapper script in place of a compiler or make. It
//! runs that command, and adds what it did to the build's journal.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::arguments;
use super::journal::{self, Call, Event, MakeCall, Maker, Piece};
use super::stand_ins::STAND_INS;
use crate::base::digest::Digest;
use crate::base::system::files::{read, text_of, write_unsynced};
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::commands::Compilation;
use crate::toolchain::build::compiled::{self, Family, Form};
use crate::toolchain::build::receipt;
use crate::toolchain::build::reuse::Reuse;
use crate::toolchain::compilers::RECORDER;

const SETTINGS: &str = "recorder/settings.json";

#[derive(Serialize, Deserialize)]
struct Settings {
    maker: Maker,
    /// The target's compilers, with links resolved.
    compilers: Vec<PathBuf>,
    flags: Vec<String>,
    /// The folders whose libraries come with the target, and are not worth reading.
    installed: Vec<PathBuf>,
    reuse: Option<Reuse>,
}

/// The folders of what is installed for the target of `dir`, or for the host.
pub(super) fn installed_folders(dir: &BuildDir<'_>) -> Vec<PathBuf> {
    let sysroot = dir.toolchain.sysroot;
    let mut folders = Vec::from(["/usr/lib", "/usr/bin", "/lib", "/bin"].map(PathBuf::from));
    folders.extend(sysroot.own_llvm.clone());
    if sysroot.root != Path::new("/") {
        folders.push(sysroot.root.clone());
    }
    folders
}

/// While this value lives, the wrappers of a build folder go through the recorder. Afterwards they
/// do not, so that a test which calls the project's compiler leaves no trace.
pub struct Recording {
    link: PathBuf,
}

impl Recording {
    /// The journal of a build that was killed is continued.
    pub fn start(dir: &BuildDir<'_>) -> Result<Self> {
        let toolchain = dir.toolchain;
        let compilers = [&toolchain.cc, &toolchain.cxx].into_iter();
        let settings = Settings {
            maker: Maker::of(toolchain),
            compilers: compilers.filter_map(|path| real_compiler(path)).collect(),
            flags: toolchain.flags(&dir.entry.folder),
            installed: installed_folders(dir),
            reuse: dir.reuse.clone(),
        };
        write_unsynced(&dir.state(SETTINGS), &serde_json::to_vec(&settings)?)?;
        append(&dir.entry.folder, &Event::Started(receipt::now(dir)?))?;
        let link = dir.state(RECORDER);
        let _ = fs::remove_file(&link);
        symlink(env::current_exe()?, &link)
            .with_context(|| format!("cannot create {}", link.display()))?;
        Ok(Self { link })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.link);
    }
}

/// The file that `compiler` is, behind links and behind ccache's folder of links.
fn real_compiler(compiler: &Path) -> Option<PathBuf> {
    let is_real = |path: &PathBuf| {
        !path.ends_with("ccache") && !path.parent().is_some_and(|up| up.ends_with(STAND_INS))
    };
    let on_path = which::which_all(compiler.file_name()?)
        .into_iter()
        .flatten();
    let candidates = std::iter::once(compiler.to_owned()).chain(on_path);
    candidates
        .filter_map(|path| path.canonicalize().ok())
        .find(is_real)
}

/// Acts as the recorder if this process was started through a build folder's link.
pub fn run_if_invoked() -> Option<ExitCode> {
    let mut words = env::args_os();
    let link = PathBuf::from(words.next()?);
    if !link.ends_with(RECORDER) {
        return None;
    }
    match record(link.parent()?.parent()?, &words.collect::<Vec<_>>()) {
        Ok(status) => Some(status),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "samebits: error: {error:#}");
            Some(ExitCode::FAILURE)
        }
    }
}

/// `words` are a role, as `recorded_call` writes it, and then the command.
fn record(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let texts: Vec<String> = words.iter().map(|word| text_of(Path::new(word))).collect();
    let (role, maker, start) = match texts.as_slice() {
        [role, target, fingerprint, _, ..] if role == "wrapper" => {
            let (target, fingerprint) = (target.clone(), fingerprint.clone());
            (
                role.as_str(),
                Some(Maker {
                    target,
                    fingerprint,
                }),
                3,
            )
        }
        [role, _, ..] => (role.as_str(), None, 1),
        _ => bail!("the recorder was given no command"),
    };
    let cannot_start = || format!("cannot start {}", texts[start]);
    let (program, arguments) = (Path::new(&words[start]), &words[start + 1..]);
    let here = env::current_dir()?;
    let (status, event) = if matches!(role, "make" | "ninja") {
        let status = Command::new(program).args(arguments).status();
        let status = status.with_context(cannot_start)?;
        let call = MakeCall {
            folder: here,
            arguments: (role == "make").then(|| texts[start + 1..].to_vec()),
            succeeded: status.success(),
        };
        (status, Some(Event::Make(call)))
    } else {
        let settings = serde_json::from_slice(&read(&folder.join(SETTINGS))?)?;
        let status = compile(&settings, folder, program, arguments).with_context(cannot_start)?;
        let call = describe(&settings, maker, &here, &texts[start..], status.success());
        if status.success()
            && let Some(compilation) = compilation(&here, &texts[start..])
        {
            compilation.save(folder)?;
        }
        (status, call.map(Event::Compiler))
    };
    if let Some(event) = event {
        append(folder, &event)?;
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(ExitCode::from(code.unwrap_or(1) as u8))
}

fn compile(
    settings: &Settings,
    folder: &Path,
    compiler: &Path,
    arguments: &[OsString],
) -> Result<ExitStatus> {
    // ccache looks for the compiler on PATH, and must not come back here.
    let path = env::var_os("PATH").unwrap_or_default();
    let others = env::split_paths(&path).filter(|folder| !folder.ends_with(STAND_INS));
    let others = env::join_paths(others)?;
    let start = |program: &Path| {
        let mut command = Command::new(program);
        if !path.is_empty() {
            command.env("PATH", &others);
        }
        command
    };
    let texts = arguments
        .iter()
        .map(|word| word.to_str().map(str::to_owned));
    if let Some(reuse) = &settings.reuse
        && let Some(texts) = texts.collect::<Option<Vec<_>>>()
        && reuse.run(compiler, &texts, folder, start).is_some()
    {
        return Ok(ExitStatus::default());
    }
    Ok(start(compiler).args(arguments).status()?)
}

/// `None` unless `command` makes exactly one file.
fn compilation(here: &Path, command: &[String]) -> Option<Compilation> {
    let words = arguments::expand(command.to_vec());
    let files = arguments::files(words.get(1..)?, Path::is_file);
    let real = |paths: &[PathBuf]| -> Vec<PathBuf> {
        paths
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect()
    };
    let [output] = real(&files.outputs).try_into().ok()?;
    Some(Compilation {
        folder: here.to_owned(),
        sources: real(&files.sources),
        inputs: real(&files.inputs),
        output,
        words,
    })
}

/// What the compiler's `command` did in the folder `here`. `wrapped` is whose wrapper started it.
fn describe(
    settings: &Settings,
    wrapped: Option<Maker>,
    here: &Path,
    command: &[String],
    succeeded: bool,
) -> Option<Call> {
    let (program, words) = command.split_first()?;
    let words = &arguments::expand(words.to_vec());
    let files = arguments::files(words, Path::is_file);
    if files.outputs.is_empty() {
        return None;
    }
    let mut call = Call {
        other_compiler: None,
        maker: wrapped.clone().unwrap_or_else(|| settings.maker.clone()),
        command: Digest::of(format!("{here:?} {words:?}").as_bytes()).first_word(),
        succeeded,
        sources: files
            .sources
            .iter()
            .filter_map(|file| file.canonicalize().ok())
            .collect(),
        inputs: Vec::new(),
        assembly: files
            .sources
            .iter()
            .filter_map(|file| compiled::assembly(file))
            .collect(),
        outputs: Vec::new(),
    };
    if wrapped.is_none() && !compiles_like_target(settings, Path::new(program), words, &files) {
        call.other_compiler = Some(text_of(Path::new(Path::new(program).file_name()?)));
    }
    for input in files
        .inputs
        .iter()
        .filter_map(|file| file.canonicalize().ok())
    {
        if settings
            .installed
            .iter()
            .any(|folder| input.starts_with(folder))
        {
            continue;
        }
        // A shared library is judged as the file that the tool loads, and Cargo keeps track of
        // Rust.
        for unit in compiled::units(&input) {
            if unit.form == Form::Object && unit.family != Some(Family::Rustc) {
                call.inputs.extend(Piece::new(&input, unit));
            }
        }
    }
    if succeeded {
        for output in &files.outputs {
            let code = compiled::unit(output).map(|unit| unit.code);
            if let Some(code) = code.or_else(|| compiled::assembly(output)) {
                call.outputs.push((output.canonicalize().ok()?, code));
            }
        }
    }
    Some(call)
}

/// Whether a compiler that was called by its own name did what the wrapper would have done. A link
/// without sources makes no code, so its objects alone decide.
fn compiles_like_target(
    settings: &Settings,
    program: &Path,
    words: &[String],
    files: &arguments::Files,
) -> bool {
    let only_links = files.sources.is_empty() && !files.inputs.is_empty();
    let is_targets = real_compiler(program).is_some_and(|real| settings.compilers.contains(&real));
    let has_flags = settings.flags.iter().all(|flag| words.contains(flag));
    only_links || (is_targets && has_flags)
}

/// One write to a file that is open for appending, so that lines of parallel jobs do not mix.
fn append(folder: &Path, event: &Event) -> Result<()> {
    // JSON cannot hold a path that is not UTF-8. Such a file then counts as compiled unseen.
    let Ok(json) = serde_json::to_string(event) else {
        return Ok(());
    };
    let path = folder.join(journal::FILE);
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(format!("\n{json}\n").as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
