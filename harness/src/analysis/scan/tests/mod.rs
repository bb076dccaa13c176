//! Tests of the scan, as C++ whose comments say what is expected on each line.

mod addresses;
mod arguments;
mod consequences;
mod containers_fixed;
mod hoisting;
mod reading;
mod slices;
mod sorts_and_seeds;

use super::{File, ScanOptions, Scanned, Scanner, apply};
use crate::model::hazard::{ArgumentOrder, Edit, Hazard, Level, Refusal};

/// `// FILE name` starts another file. The first is `main.cpp`.
fn files(project: &str) -> Vec<(String, String)> {
    let mut parts = project.split("// FILE ");
    let first = ("main.cpp".to_owned(), parts.next().unwrap().to_owned());
    let others = parts.map(|part| part.split_once('\n').unwrap());
    [first]
        .into_iter()
        .chain(others.map(|(name, text)| (name.to_owned(), text.to_owned())))
        .collect()
}

fn scan_in(project: &str, argument_order: ArgumentOrder) -> Vec<Scanned> {
    let parse = |(name, text): (String, String)| File::parse(name.clone(), name, text).unwrap();
    let files: Vec<File> = files(project).into_iter().map(parse).collect();
    let scanner = Scanner::new(&files.iter().collect::<Vec<_>>());
    let options = ScanOptions {
        lowest_level: Level::Possible,
        argument_order,
    };
    files
        .iter()
        .map(|file| scanner.scan(file, options))
        .collect()
}

fn hazards_in(project: &str, order: ArgumentOrder) -> Vec<Hazard> {
    scan_in(project, order)
        .into_iter()
        .flat_map(|scanned| scanned.hazards)
        .collect()
}

fn hazards(project: &str) -> Vec<Hazard> {
    hazards_in(project, ArgumentOrder::LeftToRight)
}

/// A hazard starts on each line that ends with `// likely` or `// possible`, and on no other.
#[track_caller]
fn check(project: &str) {
    let found = hazards(project);
    let mut wrong = Vec::new();
    for (file, text) in files(project) {
        for (line, code) in (1..).zip(text.lines()) {
            let expected = match code.rsplit_once("// ") {
                Some((_, "likely")) => Some(Level::Likely),
                Some((_, "possible")) => Some(Level::Possible),
                _ => None,
            };
            let here = found
                .iter()
                .filter(|hazard| hazard.file == file && hazard.line == line);
            let level = here.map(|hazard| hazard.level).max();
            if level != expected {
                wrong.push(format!("{level:?} for: {}", code.trim()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The project with the fixes of all its hazards, which must then be gone.
#[track_caller]
fn fixed_in(project: &str, order: ArgumentOrder) -> String {
    let mut edits: Vec<Edit> = Vec::new();
    for edit in hazards_in(project, order)
        .into_iter()
        .flat_map(|hazard| hazard.fix.unwrap())
    {
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    let texts = files(project).into_iter().map(|(file, text)| {
        let text = apply(
            &text,
            &edits
                .iter()
                .filter(|edit| edit.file == file)
                .collect::<Vec<_>>(),
        );
        if file == "main.cpp" {
            text
        } else {
            format!("// FILE {file}\n{text}")
        }
    });
    let fixed: String = texts.collect();
    assert!(hazards(&fixed).is_empty(), "{fixed}");
    fixed
}

#[track_caller]
fn fixed(project: &str) -> String {
    fixed_in(project, ArgumentOrder::LeftToRight)
}

#[track_caller]
fn refusal(project: &str) -> Refusal {
    let first = hazards(project).into_iter().next();
    first
        .unwrap_or_else(|| panic!("no hazard in {project}"))
        .fix
        .expect_err(project)
}
