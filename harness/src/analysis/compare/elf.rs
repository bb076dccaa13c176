//! Names the sections and the symbols in which two ELF files differ.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::base::text::shorten;
use crate::model::difference::{ElfParts, FirstNames};

/// In characters. A mangled name can have thousands.
const LONGEST_NAME: usize = 60;

/// For each name, in the file's order, everything that has it.
type Contents<'a> = IndexMap<Cow<'a, str>, Vec<Entry<'a>>>;

/// A section or a symbol.
#[derive(Default, PartialEq)]
struct Entry<'a> {
    size: u64,
    bytes: &'a [u8],
    /// Whether a symbol is global, and whether it is weak.
    binding: (bool, bool),
    /// The names of the symbols that its relocations refer to.
    references: Vec<&'a [u8]>,
}

/// `None` unless both are ELF files that can be read.
pub fn compare(left: &[u8], right: &[u8]) -> Option<ElfParts> {
    let (left, right) = (File::parse(left).ok()?, File::parse(right).ok()?);
    Some(ElfParts {
        sections: differing(&sections(&left), &sections(&right)),
        symbols: differing(&symbols(&left), &symbols(&right)),
    })
}

fn sections<'a>(file: &File<'a>) -> Contents<'a> {
    let mut contents = Contents::new();
    for section in file.sections() {
        let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default());
        contents.entry(name).or_default().push(Entry {
            size: section.size(),
            bytes: section.data().unwrap_or_default(),
            ..Entry::default()
        });
    }
    contents
}

/// A symbol that has only moved is the same.
fn symbols<'a>(file: &File<'a>) -> Contents<'a> {
    let references = references(file);
    let mut contents = Contents::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
        if name.is_empty() || symbol.kind() == SymbolKind::Section {
            continue;
        }
        let mut entry = Entry {
            size: symbol.size(),
            binding: (symbol.is_global(), symbol.is_weak()),
            ..Entry::default()
        };
        if let Some(index) = symbol.section_index()
            && let Ok(section) = file.section_by_index(index)
        {
            let (start, size) = (symbol.address(), symbol.size());
            entry.bytes = section
                .data_range(start, size)
                .ok()
                .flatten()
                .unwrap_or_default();
            let within = references.range((index.0, start)..(index.0, start.saturating_add(size)));
            entry.references = within.map(|(_, name)| *name).collect();
        }
        contents.entry(name).or_default().push(entry);
    }
    contents
}

/// By section and offset, the name of the symbol that each relocation refers to.
fn references<'a>(file: &File<'a>) -> BTreeMap<(usize, u64), &'a [u8]> {
    let mut references = BTreeMap::new();
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(index) = relocation.target()
                && let Ok(name) = file
                    .symbol_by_index(index)
                    .and_then(|symbol| symbol.name_bytes())
            {
                references.insert((section.index().0, offset), name);
            }
        }
    }
    references
}

fn differing(left: &Contents<'_>, right: &Contents<'_>) -> FirstNames {
    let names = left.keys().chain(right.keys());
    let differing: Vec<String> = names
        .filter(|name| left.get(*name) != right.get(*name))
        .map(|name| shorten(name, LONGEST_NAME))
        .collect();
    FirstNames::of(differing.iter().map(String::as_str))
}
