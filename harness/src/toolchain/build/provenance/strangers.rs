//! Works out where code came from that a build used, and that the target's compiler was not seen to
//! make. It may be prebuilt, left by an earlier make, or made by a compiler that was called by
//! path.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::journal::{MakeCall, Maker, Piece};
use super::ledger::{Index, Ledger, Origin, Record};
use crate::base::system::process::ask;
use crate::toolchain::build::builder::{BuildDir, Builder};
use crate::toolchain::build::compiled::{self, Code, Family, Form, Unit};
use crate::toolchain::build::receipt::Time;

pub struct Inquiry<'a> {
    pub builder: &'a dyn Builder,
    pub dir: &'a BuildDir<'a>,
    /// The configuration's folder.
    pub root: &'a Path,
    pub started: Time,
    pub make_calls: Vec<&'a MakeCall>,
}

/// What is looked up only if it is needed, and then once.
#[derive(Default)]
struct Evidence {
    /// The files outside the cache from which the build may have copied.
    originals: OnceCell<Vec<Original>>,
    /// The names of those files, and of the files in the build's own folder.
    names: OnceCell<HashSet<OsString>>,
    made_by_make: OnceCell<HashSet<PathBuf>>,
}

struct Original {
    path: PathBuf,
    size: u64,
    is_executable: bool,
    modified: Time,
    codes: OnceCell<HashSet<Code>>,
}

impl Inquiry<'_> {
    /// Records for those of `pieces` that the ledger lacks for this target. One that another target
    /// made gets none, and so is that target's.
    pub fn records(&self, pieces: &[Piece], ledger: &Ledger) -> Vec<Record> {
        let maker = Maker::of(self.dir.toolchain);
        let index = ledger.index();
        let own_sources = ledger.sources_of(&maker);
        let evidence = Evidence::default();
        let mut records = HashMap::new();
        let in_tree = self.products_in_tree(&evidence);
        for piece in pieces.iter().chain(&in_tree) {
            let code = piece.unit.code;
            if records.contains_key(&code) || index.records(code).any(|known| known.maker == maker)
            {
                continue;
            }
            let Some((origin, path)) = self.origin(piece, &index, &own_sources, &evidence) else {
                continue;
            };
            let record = Record {
                maker: maker.clone(),
                code,
                path,
                origin,
                since: self.started,
                command: None,
                is_outdated: false,
                sources: Vec::new(),
                inputs: Vec::new(),
                archives: BTreeMap::new(),
            };
            records.insert(code, record);
        }
        records.into_values().collect()
    }

    /// The programs and libraries in the source tree that a script has just written, or that its
    /// make is responsible for. A step may use them, although nothing names them.
    fn products_in_tree(&self, evidence: &Evidence) -> Vec<Piece> {
        if self.builder.stays_in_its_folder() {
            return Vec::new();
        }
        let is_made = |file: &Original| {
            let by_make = || evidence.made_by_make.get_or_init(|| self.ask_make());
            file.modified >= self.started || by_make().contains(&file.path)
        };
        let files = self.originals(evidence).iter();
        files
            .filter(|file| file.is_executable && file.path.starts_with(self.root))
            .filter(|file| compiled::is_elf(&file.path) && is_made(file))
            .filter_map(|file| Piece::new(&file.path, compiled::unit(&file.path)?))
            .collect()
    }

    fn origin(
        &self,
        piece: &Piece,
        index: &Index<'_>,
        own_sources: &HashSet<&str>,
        evidence: &Evidence,
    ) -> Option<(Origin, PathBuf)> {
        let is_made =
            |record: &&Record| !matches!(record.origin, Origin::Prebuilt | Origin::Leftover { .. });
        let others: Vec<&Record> = index.records(piece.unit.code).filter(is_made).collect();
        let first_made = others
            .iter()
            .map(|record| record.since)
            .fold(self.started, Time::min);
        let copies = self.copies_outside_cache(piece, evidence);
        let mut older: Vec<&Path> = copies
            .iter()
            .filter(|copy| copy.modified < first_made)
            .map(|copy| copy.path.as_path())
            .collect();
        if piece.modified < first_made {
            older.push(&piece.path);
        }

        if let Some(first) = older.first() {
            let made = evidence.made_by_make.get_or_init(|| self.ask_make());
            let Some(leftover) = older.iter().find(|path| made.contains(**path)) else {
                return Some((Origin::Prebuilt, piece.path.clone()));
            };
            // make may have run in a copy of the project.
            let is_copy = leftover.starts_with(&self.dir.entry.folder);
            let path = if is_copy { first } else { leftover };
            let fits_target = self.has_targets_family(&piece.unit);
            return Some((Origin::Leftover { fits_target }, path.to_path_buf()));
        }
        let may_be_separate = piece.modified >= self.started
            && copies.iter().all(|copy| copy.modified >= self.started)
            && others
                .iter()
                .all(|record| matches!(record.origin, Origin::Unseen { .. }));
        if !others.is_empty() && !may_be_separate {
            return None;
        }
        let origin = if self.was_compiled_unseen(&piece.unit, own_sources, evidence) {
            let has_no_flags = self.dir.toolchain.flags(&self.dir.entry.folder).is_empty();
            let fits_target = has_no_flags && self.has_targets_family(&piece.unit);
            Origin::Unseen { fits_target }
        } else {
            Origin::Prebuilt
        };
        Some((origin, piece.path.clone()))
    }

    fn has_targets_family(&self, unit: &Unit) -> bool {
        let is_clang = self.dir.toolchain.version.contains("clang");
        match unit.family {
            Some(Family::Gcc) => !is_clang,
            Some(Family::Clang) => is_clang,
            Some(Family::Rustc) | None => true,
        }
    }

    /// Whether `unit` is C or C++ of this project. A download has sources that are not here, and
    /// what `ld -r` makes has only sources that the target's compiler was seen to compile.
    fn was_compiled_unseen(
        &self,
        unit: &Unit,
        own_sources: &HashSet<&str>,
        evidence: &Evidence,
    ) -> bool {
        if !matches!(unit.family, Some(Family::Gcc | Family::Clang)) {
            return false;
        }
        if unit.sources.is_empty() {
            return unit.form != Form::Object;
        }
        let names = evidence.names.get_or_init(|| {
            let in_cache = WalkDir::new(self.dir.products()).into_iter().flatten();
            let mut names: HashSet<_> =
                in_cache.map(|entry| entry.file_name().to_owned()).collect();
            let originals = self.originals(evidence).iter();
            names.extend(originals.filter_map(|file| Some(file.path.file_name()?.to_owned())));
            names
        });
        let mut sources = unit.sources.iter();
        sources.any(|name| {
            !own_sources.contains(name.as_str()) && names.contains(&OsString::from(name))
        })
    }

    /// A copy has the original's size or name, unless it was stripped or taken out of an archive.
    /// Those are slow to look for, which pays only for a file that seems newly compiled.
    fn copies_outside_cache<'e>(&self, piece: &Piece, evidence: &'e Evidence) -> Vec<&'e Original> {
        let seems_compiled = piece.modified >= self.started
            && matches!(piece.unit.family, Some(Family::Gcc | Family::Clang));
        let may_be_original = |file: &Original| match piece.unit.form {
            _ if file.size == piece.size || file.path.file_name() == piece.path.file_name() => true,
            Form::Object => seems_compiled && file.path.extension().is_some_and(|end| end == "a"),
            _ => seems_compiled && piece.unit.sources.is_empty() && file.is_executable,
        };
        let has_code = |file: &Original| {
            let codes = || {
                compiled::units(&file.path)
                    .iter()
                    .map(|unit| unit.code)
                    .collect()
            };
            file.codes.get_or_init(codes).contains(&piece.unit.code)
        };
        let files = self.originals(evidence).iter();
        files
            .filter(|file| may_be_original(file) && has_code(file))
            .collect()
    }

    fn originals<'e>(&self, evidence: &'e Evidence) -> &'e [Original] {
        evidence.originals.get_or_init(|| {
            let mut starts = vec![self.root.to_owned(), self.builder.source().to_owned()];
            starts.dedup_by(|source, root| source.starts_with(root));
            starts.extend(self.builder.named_files());
            starts.extend(self.dir.toolchain.sysroot.own_llvm.clone());
            let entries = starts.iter().flat_map(|start| {
                let walk = WalkDir::new(start).into_iter();
                walk.filter_entry(|entry| {
                    entry.file_name() != ".git" && entry.path() != self.dir.cache()
                })
            });
            let original = |entry: walkdir::DirEntry| {
                let file = entry
                    .path()
                    .metadata()
                    .ok()
                    .filter(std::fs::Metadata::is_file)?;
                entry.path().to_str()?;
                Some(Original {
                    path: entry.into_path(),
                    size: file.len(),
                    is_executable: file.mode() & 0o111 != 0,
                    modified: Time::modified(&file),
                    codes: OnceCell::new(),
                })
            };
            entries.flatten().filter_map(original).collect()
        })
    }

    /// Repeats the build's calls of make as dry runs, to learn which files they are responsible
    /// for.
    fn ask_make(&self) -> HashSet<PathBuf> {
        let mut files = HashSet::new();
        for call in &self.make_calls {
            let (Some(arguments), Ok(mut make)) = (&call.arguments, self.builder.make(self.dir))
            else {
                continue;
            };
            make.args(["--dry-run", "--print-data-base"])
                .args(arguments);
            if let Ok(answer) = ask(make.current_dir(&call.folder)) {
                let targets = targets_in(&answer.text);
                files.extend(targets.iter().filter_map(|path| path.canonicalize().ok()));
            }
        }
        files
    }
}

/// The files in make's data base that have a recipe, and that the goals depend on.
fn targets_in(data_base: &str) -> Vec<PathBuf> {
    let mut targets = Vec::new();
    let mut folder = Path::new("");
    for paragraph in data_base.split("\n\n") {
        if let Some(found) = pattern!(r"(?m)^CURDIR :?= (.*)$").captures(paragraph) {
            folder = Path::new(found.extract::<1>().1[0]);
        }
        if paragraph.contains("\n#  File has been updated.")
            && paragraph.contains("\n#  recipe to execute")
            && let Some(found) = pattern!(r"(?m)^([^#\s][^:]*):").captures(paragraph)
        {
            targets.push(folder.join(&found[1]));
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn make_is_responsible_for_the_files_that_it_needs_and_has_a_recipe_for() {
        let data_base = "# makefile\nCURDIR := /p\n\n\
            t: t.o vendor.a\n#  File has been updated.\n#  recipe to execute (from 'Makefile', line 2):\n\tcc\n\n\
            # Not a target:\nvendor.a:\n#  File has been updated.\n\n\
            release: t.c\n#  File has not been updated.\n#  recipe to execute (built-in):\n\tcc\n";
        assert_eq!(targets_in(data_base), [Path::new("/p/t")]);
    }
}
