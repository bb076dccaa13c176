//! Looks for a library that the configuration's `requires:` names, in a form that the target's
//! linker accepts.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::rejection::Flaw;
use super::search::Search;
use super::{Depth, SearchScope};
use crate::analysis::diagnose::{catalog, first_errors};
use crate::base::system::files::write_unsynced;
use crate::base::system::process::{ask, first_line};
use crate::base::system::temporary::Temporary;
use crate::model::problem::DependencyKind;
use crate::project::config::Target;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::provision::sysroot::Sysroot;

/// Records in `search` the first usable file, and why each earlier one was rejected. Finding none
/// is no `Err`. A copy on the host is noted only to explain the miss to the user.
pub fn look(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    let stem = stem_of(search.name());
    let mut stems = vec![stem];
    // A dependency may be required by its package's name, as ZLIB is for libz, so the catalog's
    // other names for it are tried too. If it is itself a library, only its own name will do.
    if let Some(entry) = catalog::exactly(search.name())
        && entry.is != DependencyKind::Library
    {
        stems.extend(entry.also.iter().map(String::as_str));
    }
    search.note_place(format!(
        "lib{stem}.so and lib{stem}.a in the library folders of {}",
        scope.sysroot.root.display()
    ));

    let mut candidates = Vec::new();
    // There is a toolchain only if something will be built.
    if scope.toolchain.is_some() {
        candidates.extend(in_compilers_folder(scope.target, stem));
    }
    candidates.extend(in_sysroot(scope.sysroot, &scope.target.processor, &stems));
    for file in candidates {
        match flaw_of(&file, scope)? {
            Some(flaw) => search.reject(&file, flaw),
            None => search.consider(&file, version_in_file_name(&file)),
        }
        // `consider` refuses a file whose version is not the required one.
        if search.found.is_some() {
            return Ok(());
        }
    }

    if !scope.sysroot.is_host()
        && let Some(file) = in_sysroot(&Sysroot::of_host(), env::consts::ARCH, &stems).first()
    {
        search.reject(file, Flaw::HostLibrary);
    }
    Ok(())
}

/// `z`, for `z`, `libz` and `libz.so`.
fn stem_of(name: &str) -> &str {
    name.strip_prefix("lib")
        .unwrap_or(name)
        .trim_end_matches(".so")
}

/// GCC keeps libstdc++, libgomp and their like in a folder of its own.
fn in_compilers_folder(target: &Target, stem: &str) -> Option<PathBuf> {
    let mut compiler = Command::new(&target.cxx);
    compiler.args(target.target_flag(&target.cxx));
    let file = first_line(compiler.arg(format!("-print-file-name=lib{stem}.so")))?;
    // A path that climbs out of that folder is an ordinary library of the compiler's own sysroot.
    // clang also climbs on its way there, from its own program.
    let (_, below) = file.rsplit_once("/gcc")?;
    let is_in_own_folder = !below.contains("/../");
    is_in_own_folder.then(|| file.into())
}

/// The end of a library's file name. The variants are in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    /// `.so`
    Shared,
    /// `.a`
    Static,
    /// `.so.1`. Longer ones such as `.so.1.2.13` are the same file, and are left out.
    Versioned,
}

impl Ending {
    /// `None` unless `file_name` is that of the library `stem`.
    fn of(file_name: &str, stem: &str) -> Option<Self> {
        match file_name.strip_prefix("lib")?.strip_prefix(stem)? {
            ".so" => Some(Self::Shared),
            ".a" => Some(Self::Static),
            other if pattern!(r"^\.so\.\d+$").is_match(other) => Some(Self::Versioned),
            _ => None,
        }
    }
}

/// The files of the libraries `stems`. Those that a linker takes come first.
fn in_sysroot(sysroot: &Sysroot, processor: &str, stems: &[&str]) -> Vec<PathBuf> {
    let mut folders = sysroot.library_folders(processor);
    folders.push(sysroot.inside("/usr/local/lib"));
    if let Some(llvm) = sysroot.llvm_with("lib") {
        folders.push(llvm.join("lib"));
    }
    let mut files = Vec::new();
    for entries in folders.iter().flat_map(fs::read_dir) {
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(ending) = stems.iter().find_map(|stem| Ending::of(&name, stem)) {
                files.push((ending, entry.path()));
            }
        }
    }
    files.sort_by_key(|(ending, _)| *ending);
    let mut files: Vec<PathBuf> = files.into_iter().map(|(_, file)| file).collect();
    // With a merged /usr, every file is seen twice.
    files.dedup_by(|one, other| one.extension() == other.extension() && is_same_file(one, other));
    files
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

fn flaw_of(file: &Path, scope: &SearchScope<'_>) -> Result<Option<Flaw>> {
    if !file.exists() {
        return Ok(Some(Flaw::DanglingLink));
    }
    if let Some(kind) = Program::read(file).ok().and_then(|library| library.kind)
        && kind != scope.target.elf
    {
        return Ok(Some(Flaw::ForeignLibrary(kind)));
    }
    // Where nothing is built, a library only has to be loaded.
    let Some(toolchain) = scope.toolchain else {
        return Ok(None);
    };
    if !file
        .extension()
        .is_some_and(|end| end == "so" || end == "a")
    {
        return Ok(Some(Flaw::RuntimeOnly));
    }
    match scope.depth {
        Depth::Quick => Ok(None),
        Depth::Thorough => try_linking(toolchain, file),
    }
}

fn try_linking(toolchain: &Toolchain<'_>, library: &Path) -> Result<Option<Flaw>> {
    let folder = Temporary::new()?;
    write_unsynced(
        &folder.path().join("main.c"),
        b"int main(void) { return 0; }\n",
    )?;
    let [cc, _] = toolchain.write_compilers(folder.path())?;
    let mut command = toolchain.command(cc);
    // Every member of an archive is read, so that one for another architecture is noticed.
    command
        .current_dir(folder.path())
        .arg("main.c")
        .arg("-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition,--whole-archive")
        .arg(library)
        .arg("-Wl,--no-whole-archive");
    let answer = ask(&mut command)?;
    if answer.success {
        return Ok(None);
    }
    let complaint = first_errors(&answer.text)
        .into_iter()
        .next()
        .unwrap_or_default();
    Ok(Some(Flaw::DoesNotLink { complaint }))
}

/// `1.2.13`, if `file` is or leads to `libz.so.1.2.13`.
fn version_in_file_name(file: &Path) -> Option<String> {
    let real = file.canonicalize().ok()?;
    let (_, version) = real.file_name()?.to_str()?.split_once(".so.")?;
    Some(version.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_belongs_to_a_library_only_by_its_whole_stem() {
        for (file_name, expected) in [
            ("libz.so", Some(Ending::Shared)),
            ("libz.a", Some(Ending::Static)),
            ("libz.so.1", Some(Ending::Versioned)),
            ("libz.so.1.2.13", None),
            ("libzstd.so", None),
            ("z.so", None),
        ] {
            assert_eq!(
                Ending::of(file_name, stem_of("libz.so")),
                expected,
                "{file_name}"
            );
        }
    }
}
