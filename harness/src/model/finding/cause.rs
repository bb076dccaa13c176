//! The likely cause of a difference between targets.
//!
//! `present/wording/cause.rs` spells out each cause, with its remedy.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LikelyCause {
    /// The targets have one architecture and these versions of LLVM.
    LlvmChanged {
        versions: Vec<String>,
    },
    ReversedContainers(Twins),
    Cpp(CppCause, Option<VersionSkew>),
    Rust(RustCause, Option<VersionSkew>),
    /// Each side's output has the name of its own processor.
    HostName,
    /// Only absolute paths differ.
    Path,
    /// The usual cause of such a difference does not fit the targets that have it.
    Unknown(RuledOut, Option<VersionSkew>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuledOut {
    /// There are no targets to go by, as in `samebits diff`.
    Nothing,
    ByteOrder,
    CharSign,
    Saturation,
    NanSign,
    /// The byte order, and all that only x86_64 has.
    Architecture,
}

/// Two targets that differ only in the direction in which they walk LLVM's address-ordered containers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Twins {
    pub forward: String,
    pub reversed: String,
}

/// What the compiler under test is written in. Advice for one language would mislead in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceLanguage {
    Cpp,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CppCause {
    HostByteOrder,
    CharSign,
    /// Two targets of one architecture differ in the sign of `char`.
    CharSignFlag,
    FloatToIntegerOverflow,
    NanSign,
    NanPayload,
    FusedMultiplyAdd,
    /// Two toolchains for one architecture compute differently.
    FloatOptions,
    MathLibrary,
    /// GCC evaluates a call's arguments in another order on x86_64.
    ArgumentOrder,
    /// The only targets are x86_64 and big-endian ones.
    ArgumentOrderOrRawBytes,
    /// Two toolchains for one architecture order things differently.
    ArgumentOrderOrUnstableSort,
    OrderFromRawBytes,
    /// `samebits diff` found another order, and knows no targets to narrow the cause down with.
    ArgumentOrContainerOrder,
    ContainerOrder,
    AssumesLittleEndian,
    SpecificToX86,
    SpecificToX86OrLittleEndian,
    Toolchain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RustCause {
    HostByteOrder,
    CharSign,
    NanSign,
    NanPayload,
    MathLibrary,
    Toolchain,
    HashOrder,
    HashOrLittleEndian,
    HashOrTargetSpecificCode,
}

/// A runtime library of which two sides of a difference have different releases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VersionSkew {
    pub package: String,
    pub targets: [String; 2],
    pub versions: [String; 2],
}
