//! Infers the likely cause of a difference from its kind, and from which targets agree.
//!
//! A target is one build of the compiler under test. A clue is a telling detail of the difference,
//! such as two NaNs that differ only in sign.
//!
//! A difference has at least two sides, each a group of targets that agree.

use crate::base::debian;
use crate::model::difference::Clue;
use crate::model::finding::{CppCause, LikelyCause, RustCause, Twins, VersionSkew};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, TargetRecord, TestResult};

/// Targets that agree with each other.
type Side<'a> = Vec<&'a TargetRecord>;

/// What sets the sides of a difference apart.
#[derive(Clone, Copy, PartialEq)]
enum Divide {
    /// They are the two files of `samebits diff`, with no targets behind them.
    Unknown,
    LlvmVersion,
    /// Targets of one architecture disagree.
    Toolchain,
    X86AgainstRest,
    Endianness,
    Other,
}

pub fn likely_cause(kind: Kind, clue: Clue, sides: &[Side<'_>]) -> LikelyCause {
    if let Some(twins) = disagreeing_twins(sides) {
        return LikelyCause::ReversedContainers(twins);
    }
    let divide = divide(sides);
    if divide == Divide::LlvmVersion {
        let versions = sides
            .iter()
            .filter_map(|side| side.first()?.llvm.clone())
            .collect();
        LikelyCause::LlvmChanged { versions }
    } else if sides.iter().flatten().any(|target| target.is_rust()) {
        LikelyCause::Rust(in_rust(kind, clue, divide), version_skew(sides))
    } else {
        LikelyCause::Cpp(in_cpp(kind, clue, divide), version_skew(sides))
    }
}

fn disagreeing_twins(sides: &[Side<'_>]) -> Option<Twins> {
    let pairs = disagreeing_pairs(sides).into_iter();
    let (forward, reversed) = pairs
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|(forward, reversed)| reversed.forward_twin.as_ref() == Some(&forward.name))?;
    Some(Twins {
        forward: forward.name.clone(),
        reversed: reversed.name.clone(),
    })
}

/// The first of the targets called `failing` and its twin, if each of them has a twin that passes.
pub fn passing_twins(
    failing: &[String],
    case: &CaseRecord,
    targets: &[TargetRecord],
) -> Option<Twins> {
    let mut all = Vec::new();
    for target in targets
        .iter()
        .filter(|target| failing.contains(&target.name))
    {
        let forward = target.forward_twin.clone()?;
        if case.outcomes.get(&forward)?.result != TestResult::Pass {
            return None;
        }
        all.push(Twins {
            forward,
            reversed: target.name.clone(),
        });
    }
    all.into_iter().next()
}

fn is_about_order(kind: Kind, clue: Clue) -> bool {
    kind.is_order() || clue == Clue::Reordered
}

/// With GCC, x86_64 alone evaluates a call's arguments from right to left, and alone does not fuse
/// a multiply with an add. Where nothing points away from those two, they are the likeliest. An
/// order that follows neither the architecture nor the toolchain comes from addresses or hashes.
fn in_cpp(kind: Kind, clue: Clue, divide: Divide) -> CppCause {
    match (kind, clue) {
        (Kind::ByteOrder, _) => CppCause::HostByteOrder,
        (_, Clue::CharSign) => CppCause::CharSign,
        (_, Clue::Saturation) => CppCause::FloatToIntegerOverflow,
        (_, Clue::NanSign) => CppCause::NanSign,
        (Kind::Float, _) => match divide {
            Divide::X86AgainstRest | Divide::Unknown | Divide::Toolchain => {
                CppCause::FusedMultiplyAdd
            }
            _ => CppCause::MathLibrary,
        },
        _ if is_about_order(kind, clue) => match divide {
            Divide::X86AgainstRest => CppCause::ArgumentOrder,
            Divide::Toolchain => CppCause::ArgumentOrderOrUnstableSort,
            Divide::Endianness => CppCause::OrderFromRawBytes,
            Divide::Unknown => CppCause::ArgumentOrContainerOrder,
            _ => CppCause::ContainerOrder,
        },
        _ => match divide {
            Divide::Endianness => CppCause::AssumesLittleEndian,
            Divide::X86AgainstRest => CppCause::SpecificToX86,
            Divide::Toolchain => CppCause::Toolchain,
            _ => CppCause::UndefinedBehaviour,
        },
    }
}

/// Rust defines the order of evaluation and the casts of floats, and fuses no arithmetic. What
/// remains is mostly its hash tables, whose order follows the byte order and the processor.
fn in_rust(kind: Kind, clue: Clue, divide: Divide) -> RustCause {
    match (kind, clue) {
        (Kind::ByteOrder, _) => RustCause::HostByteOrder,
        (_, Clue::CharSign) => RustCause::CharSign,
        (_, Clue::NanSign) => RustCause::NanSign,
        (Kind::Float, _) => RustCause::MathLibrary,
        _ if divide == Divide::Toolchain => RustCause::Toolchain,
        _ if is_about_order(kind, clue) => RustCause::HashOrder,
        _ if divide == Divide::Endianness => RustCause::HashOrLittleEndian,
        _ => RustCause::HashOrTargetSpecificCode,
    }
}

fn divide(sides: &[Side<'_>]) -> Divide {
    if sides.is_empty() || sides.iter().any(Vec::is_empty) {
        return Divide::Unknown;
    }
    let pairs = disagreeing_pairs(sides);
    if pairs
        .iter()
        .all(|(a, b)| is_one_processor_with_two_llvms(a, b))
    {
        Divide::LlvmVersion
    } else if pairs.iter().any(|(a, b)| a.processor == b.processor) {
        Divide::Toolchain
    } else if is_split_by(sides, |target| target.processor == "x86_64") {
        Divide::X86AgainstRest
    } else if is_split_by(sides, |target| target.big_endian) {
        Divide::Endianness
    } else {
        Divide::Other
    }
}

/// Every pair of targets that are on different sides.
fn disagreeing_pairs<'a>(sides: &[Side<'a>]) -> Vec<(&'a TargetRecord, &'a TargetRecord)> {
    let mut pairs = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        for &target in side {
            pairs.extend(
                sides[index + 1..]
                    .iter()
                    .flatten()
                    .map(|&other| (target, other)),
            );
        }
    }
    pairs
}

fn is_one_processor_with_two_llvms(a: &TargetRecord, b: &TargetRecord) -> bool {
    a.processor == b.processor && a.llvm.is_some() && b.llvm.is_some() && a.llvm != b.llvm
}

/// Whether there are two sides, and `property` holds for all of one and none of the other.
fn is_split_by(sides: &[Side<'_>], property: fn(&TargetRecord) -> bool) -> bool {
    sides.len() == 2
        && disagreeing_pairs(sides)
            .iter()
            .all(|(a, b)| property(a) != property(b))
}

/// A runtime library of which the first two sides have different releases. A distribution does not
/// always have one release for every architecture.
fn version_skew(sides: &[Side<'_>]) -> Option<VersionSkew> {
    let first = sides.first()?.first()?;
    let second = sides.get(1)?.first()?;
    for (package, version) in &first.packages {
        if (debian::packages::is_runtime_library(package) || debian::llvm::is_mlir_runtime(package))
            && let Some(other) = second.packages.get(package)
            && debian::version::release(version) != debian::version::release(other)
        {
            return Some(VersionSkew {
                package: package.clone(),
                targets: [first.name.clone(), second.name.clone()],
                versions: [version.clone(), other.clone()],
            });
        }
    }
    None
}
