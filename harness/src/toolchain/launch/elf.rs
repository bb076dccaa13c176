//! Reads from an executable's ELF headers what samebits needs to run it in a sysroot or under QEMU:
//! its architecture, its loader, and where it looks for libraries.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{Endianness, FileKind, elf};

use crate::project::config::target::{ElfKind, Endian};

type Header32 = elf::FileHeader32<Endianness>;
type Header64 = elf::FileHeader64<Endianness>;

pub struct Program {
    pub path: PathBuf,
    /// Its machine, word size and byte order. `None` for a file that is not ELF, such as a script.
    pub kind: Option<ElfKind>,
    /// The dynamic loader that it names. `None` for a static program.
    pub loader: Option<String>,
    /// The folders in its RUNPATH or RPATH.
    pub search_path: Vec<String>,
}

impl Program {
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let data = ReadCache::new(file);
        let mut program = Self {
            path: path.to_owned(),
            kind: None,
            loader: None,
            search_path: Vec::new(),
        };
        let parsed = match FileKind::parse(&data) {
            Ok(FileKind::Elf32) => program.read_headers::<Header32>(&data),
            Ok(FileKind::Elf64) => program.read_headers::<Header64>(&data),
            _ => Ok(()),
        };
        parsed.with_context(|| format!("{} is a damaged ELF file", path.display()))?;
        Ok(program)
    }

    fn read_headers<Header: FileHeader>(&mut self, data: &ReadCache<File>) -> object::Result<()> {
        let header = Header::parse(data)?;
        let endian = header.endian()?;
        self.kind = Some(ElfKind {
            machine: header.e_machine(endian).0,
            bits: if header.is_class_64() { 64 } else { 32 },
            endian: if header.is_big_endian() {
                Endian::Big
            } else {
                Endian::Little
            },
        });
        for segment in header.program_headers(endian, data)? {
            if let Some(loader) = segment.interpreter(endian, data)? {
                self.loader = Some(String::from_utf8_lossy(loader).into_owned());
            }
        }
        let dynamic = header.sections(endian, data)?.dynamic_table(endian, data)?;
        for entry in dynamic.iter() {
            if entry.tag == elf::DT_RUNPATH || entry.tag == elf::DT_RPATH {
                let folders = String::from_utf8_lossy(dynamic.string(entry)?);
                self.search_path
                    .extend(folders.split(':').map(str::to_owned));
            }
        }
        Ok(())
    }
}

/// Whether the program at `path` takes `symbol` from a library.
pub(super) fn imports(path: &Path, symbol: &str) -> Result<bool> {
    let data = ReadCache::new(File::open(path)?);
    Ok(match FileKind::parse(&data)? {
        FileKind::Elf32 => has_undefined_symbol::<Header32>(&data, symbol)?,
        _ => has_undefined_symbol::<Header64>(&data, symbol)?,
    })
}

fn has_undefined_symbol<Header: FileHeader>(
    data: &ReadCache<File>,
    name: &str,
) -> object::Result<bool> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
    Ok(symbols.iter().any(|symbol| {
        symbol.is_undefined(endian) && symbols.symbol_name(endian, symbol) == Ok(name.as_bytes())
    }))
}
