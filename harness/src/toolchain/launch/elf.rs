//! What an executable's headers say about how it runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{Endianness, FileKind, elf};

use crate::project::config::target::{ElfKind, Endian};

pub struct Program {
    pub path: PathBuf,
    /// `None` for a file that is not ELF, such as a script.
    pub kind: Option<ElfKind>,
    /// `None` for a static program.
    pub loader: Option<String>,
    /// The folders in its RUNPATH or RPATH.
    pub search_path: Vec<String>,
}

impl Program {
    pub fn read(path: &Path) -> Result<Self> {
        let data = ReadCache::new(
            File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        );
        let mut program = Self {
            path: path.to_owned(),
            kind: None,
            loader: None,
            search_path: Vec::new(),
        };
        match FileKind::parse(&data) {
            Ok(FileKind::Elf32) => program.read_headers::<elf::FileHeader32<Endianness>>(&data),
            Ok(FileKind::Elf64) => program.read_headers::<elf::FileHeader64<Endianness>>(&data),
            _ => Ok(()),
        }
        .with_context(|| format!("{} is a damaged ELF file", path.display()))?;
        Ok(program)
    }

    /// Whether the program at `path` takes `symbol` from a library.
    pub fn imports(path: &Path, symbol: &str) -> Result<bool> {
        fn among<Header: FileHeader>(data: &ReadCache<File>, wanted: &str) -> object::Result<bool> {
            let header = Header::parse(data)?;
            let endian = header.endian()?;
            let symbols = header
                .sections(endian, data)?
                .symbols(endian, data, elf::SHT_DYNSYM)?;
            let mut undefined = symbols.iter().filter(|symbol| symbol.is_undefined(endian));
            Ok(
                undefined
                    .any(|symbol| symbols.symbol_name(endian, symbol) == Ok(wanted.as_bytes())),
            )
        }
        let data = ReadCache::new(File::open(path)?);
        Ok(match FileKind::parse(&data)? {
            FileKind::Elf32 => among::<elf::FileHeader32<Endianness>>(&data, symbol)?,
            _ => among::<elf::FileHeader64<Endianness>>(&data, symbol)?,
        })
    }

    fn read_headers<Header: FileHeader>(&mut self, data: &ReadCache<File>) -> object::Result<()> {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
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
                self.loader = Some(text(loader));
            }
        }
        let dynamic = header.sections(endian, data)?.dynamic_table(endian, data)?;
        for entry in dynamic
            .iter()
            .filter(|entry| entry.tag == elf::DT_RUNPATH || entry.tag == elf::DT_RPATH)
        {
            self.search_path
                .extend(text(dynamic.string(entry)?).split(':').map(str::to_owned));
        }
        Ok(())
    }
}
