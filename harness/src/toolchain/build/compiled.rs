//! Reads object files, programs and libraries, to know their code again wherever it turns up.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::read::{ReadCache, ReadRef};
use object::{Endianness, FileKind, elf};
use serde::{Deserialize, Serialize};

use crate::base::digest::{Digest, Hashing};

const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
/// The start of both `!<arch>` and `!<thin>`.
const ARCHIVE_MAGIC: [u8; 2] = *b"!<";
/// Clang's object files are LLVM bitcode under `-flto`.
const BITCODE_MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// A hash of machine code and its data. Copying, stripping, putting into an archive and changing
/// the RUNPATH all leave it as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Gcc,
    Clang,
    Rustc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Object,
    Program,
    SharedLibrary,
}

/// An object file, which may be a member of an archive, or what a linker made of some.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub code: Code,
    pub form: Form,
    /// The compiler that signed it. Debian's packages have no signature.
    pub family: Option<Family>,
    /// The file names of its sources, unless it is stripped.
    pub sources: Vec<String>,
    /// The shared libraries that it asks for.
    pub needed: Vec<String>,
    /// The folders in its RUNPATH or RPATH.
    pub search_path: Vec<String>,
}

fn magic(path: &Path) -> Option<[u8; 4]> {
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return None;
    }
    let mut magic = [0; 4];
    File::open(path).ok()?.read_exact(&mut magic).ok()?;
    Some(magic)
}

pub fn is_elf(path: &Path) -> bool {
    magic(path) == Some(ELF_MAGIC)
}

pub fn is_archive(path: &Path) -> bool {
    magic(path).is_some_and(|magic| magic.starts_with(&ARCHIVE_MAGIC))
}

/// The unit that `path` is. `None` if it is an archive, is not compiled, or has no code or data.
pub fn unit(path: &Path) -> Option<Unit> {
    if !matches!(magic(path)?, ELF_MAGIC | BITCODE_MAGIC) {
        return None;
    }
    parse(&ReadCache::new(File::open(path).ok()?))
}

/// The code of the assembly text in `path`. `None` if it is something else, or empty.
pub fn assembly(path: &Path) -> Option<Code> {
    if !path.extension()?.eq_ignore_ascii_case("s") {
        return None;
    }
    magic(path)?;
    Some(Code(Digest::of_file(path).ok()?.first_word()))
}

/// The unit that `path` is, or the members of that archive.
pub fn units(path: &Path) -> Vec<Unit> {
    if is_archive(path) {
        members(path).unwrap_or_default()
    } else {
        Vec::from_iter(unit(path))
    }
}

fn members(path: &Path) -> Option<Vec<Unit>> {
    let data = ReadCache::new(File::open(path).ok()?);
    let mut units = Vec::new();
    for member in ArchiveFile::parse(&data)
        .ok()?
        .members()
        .map_while(Result::ok)
    {
        if member.is_thin() {
            units.extend(unit(&path.parent()?.join(OsStr::from_bytes(member.name()))));
        } else {
            // A cache of its own, so that only one member is in memory at a time.
            let data = ReadCache::new(File::open(path).ok()?);
            let (offset, size) = member.file_range();
            units.extend(parse(data.range(offset, size)));
        }
    }
    Some(units)
}

fn parse<'data>(data: impl ReadRef<'data>) -> Option<Unit> {
    if data.read_bytes_at(0, 4).ok()? == BITCODE_MAGIC {
        let bytes = data.read_bytes_at(0, data.len().ok()?).ok()?;
        return Some(Unit {
            code: Code(Digest::of(bytes).first_word()),
            form: Form::Object,
            family: Some(Family::Clang),
            sources: Vec::new(),
            needed: Vec::new(),
            search_path: Vec::new(),
        });
    }
    match FileKind::parse(data).ok()? {
        FileKind::Elf32 => parse_elf::<elf::FileHeader32<Endianness>>(data),
        FileKind::Elf64 => parse_elf::<elf::FileHeader64<Endianness>>(data),
        _ => None,
    }
}

fn parse_elf<'data, Header: FileHeader>(data: impl ReadRef<'data>) -> Option<Unit> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let mut hash = Hashing::new(());
    let mut family = None;
    let mut has_loader = false;
    for section in sections.iter() {
        let name = sections.section_name(endian, section).ok()?;
        let is_loaded = section.sh_flags(endian).contains(elf::SHF_ALLOC)
            && section.sh_type(endian) == elf::SHT_PROGBITS;
        if name == b".comment" {
            family = family_in(section.data(endian, data).ok()?);
        } else if name == b".interp" {
            has_loader = true;
        } else if is_loaded || name.starts_with(b".gnu.lto_") {
            hash.add(section.data(endian, data).ok()?);
        }
    }
    if hash.digest().is_of_nothing() {
        return None;
    }
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut unit = Unit {
        code: Code(hash.digest().first_word()),
        form: match header.e_type(endian) {
            elf::ET_REL => Form::Object,
            elf::ET_DYN if !has_loader => Form::SharedLibrary,
            _ => Form::Program,
        },
        family,
        sources: Vec::new(),
        needed: Vec::new(),
        search_path: Vec::new(),
    };
    let symbols = sections.symbols(endian, data, elf::SHT_SYMTAB).ok()?;
    for symbol in symbols
        .iter()
        .filter(|each| each.st_type() == elf::STT_FILE)
    {
        let path = text(symbols.symbol_name(endian, symbol).unwrap_or_default());
        // The others are the C library's start-up files.
        if let Some(name) = path.rsplit('/').next()
            && pattern!(r"\.\w+$").is_match(name)
            && !pattern!(r"^crtstuff\.c$|\.o$").is_match(name)
        {
            unit.sources.push(name.to_owned());
        }
    }
    let dynamic = sections.dynamic_table(endian, data).ok()?;
    for entry in dynamic.iter() {
        if entry.tag == elf::DT_NEEDED {
            unit.needed.push(text(dynamic.string(entry).ok()?));
        } else if entry.tag == elf::DT_RUNPATH || entry.tag == elf::DT_RPATH {
            let folders = text(dynamic.string(entry).ok()?);
            unit.search_path
                .extend(folders.split(':').map(str::to_owned));
        }
    }
    Some(unit)
}

/// Every program has GCC's signature from its start-up files, so that one counts last.
fn family_in(comment: &[u8]) -> Option<Family> {
    let signatures = [
        ("rustc version", Family::Rustc),
        ("clang version", Family::Clang),
        ("GCC:", Family::Gcc),
    ];
    let is_there = |(text, _): &(&str, Family)| memmem::find(comment, text.as_bytes()).is_some();
    Some(signatures.into_iter().find(is_there)?.1)
}
