//! The likely cause of a difference between targets.
//!
//! `present/wording/cause.rs` spells out each cause, with its remedy.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LikelyCause {
    /// The targets have one architecture and these versions of LLVM.
    LlvmChanged {
        versions: Vec<String>,
    },
    ReversedContainers(Twins),
    Cpp(CppCause, Option<VersionSkew>),
    Rust(RustCause, Option<VersionSkew>),
}

/// Two targets that differ only in the direction in which they walk LLVM's address-ordered containers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Twins {
    pub forward: String,
    pub reversed: String,
}

/// What the compiler under test is written in. Advice for one language would mislead in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceLanguage {
    Cpp,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CppCause {
    HostByteOrder,
    CharSign,
    FloatToIntegerOverflow,
    NanSign,
    FusedMultiplyAdd,
    MathLibrary,
    /// GCC evaluates a call's arguments in another order on x86_64.
    ArgumentOrder,
    /// Two toolchains for one architecture order things differently.
    ArgumentOrderOrUnstableSort,
    OrderFromRawBytes,
    /// `samebits diff` found another order, and knows no targets to narrow the cause down with.
    ArgumentOrContainerOrder,
    ContainerOrder,
    AssumesLittleEndian,
    SpecificToX86,
    Toolchain,
    UndefinedBehaviour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RustCause {
    HostByteOrder,
    CharSign,
    NanSign,
    MathLibrary,
    Toolchain,
    HashOrder,
    HashOrLittleEndian,
    HashOrTargetSpecificCode,
}

/// A runtime library of which two sides of a difference have different releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionSkew {
    pub package: String,
    pub targets: [String; 2],
    pub versions: [String; 2],
}
