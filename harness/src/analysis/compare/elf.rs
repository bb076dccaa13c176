//! Names the sections and the symbols in which two ELF files differ.

use std::borrow::Cow;

use indexmap::IndexMap;
use object::{File, Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::base::text::shorten;
use crate::model::difference::FirstNames;

/// In characters. A mangled name can have thousands.
const LONGEST_NAME: usize = 60;

pub struct Differences {
    pub sections: FirstNames,
    pub symbols: FirstNames,
}

/// For each name, in the file's order, the size and the bytes of everything that has it.
type Contents<'a> = IndexMap<Cow<'a, str>, Vec<(u64, &'a [u8])>>;

/// `None` unless both are ELF files that can be read.
pub fn compare(left: &[u8], right: &[u8]) -> Option<Differences> {
    let (left, right) = (File::parse(left).ok()?, File::parse(right).ok()?);
    Some(Differences {
        sections: differing(&sections(&left), &sections(&right)),
        symbols: differing(&symbols(&left), &symbols(&right)),
    })
}

fn sections<'a>(file: &File<'a>) -> Contents<'a> {
    let mut contents = Contents::new();
    for section in file.sections() {
        let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default());
        let bytes = section.data().unwrap_or_default();
        contents
            .entry(name)
            .or_default()
            .push((section.size(), bytes));
    }
    contents
}

/// A symbol that has only moved is the same.
fn symbols<'a>(file: &File<'a>) -> Contents<'a> {
    let mut contents = Contents::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
        if name.is_empty() || symbol.kind() == SymbolKind::Section {
            continue;
        }
        let bytes = symbol
            .section_index()
            .and_then(|index| file.section_by_index(index).ok())
            .and_then(|section| section.data_range(symbol.address(), symbol.size()).ok()?);
        contents
            .entry(name)
            .or_default()
            .push((symbol.size(), bytes.unwrap_or_default()));
    }
    contents
}

fn differing(left: &Contents<'_>, right: &Contents<'_>) -> FirstNames {
    let names = left.keys().chain(right.keys());
    let differing: Vec<String> = names
        .filter(|name| left.get(*name) != right.get(*name))
        .map(|name| shorten(name, LONGEST_NAME))
        .collect();
    FirstNames::of(differing.iter().map(String::as_str))
}
