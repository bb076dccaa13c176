//! Infers the likely cause of a difference from its kind, and from which targets agree.
//!
//! A target is one build of the compiler under test, and a side is a group of targets that agree. A
//! clue is a telling detail of the difference, such as two NaNs that differ only in sign. A cause is
//! given only if it would divide the targets as they are divided.

use super::agreement::changed_literal;
use super::differing_words::DifferingWords;
use super::divide::{self, Divide, Side, disagreeing_pairs, is_split_by};
use super::mismatch::Mismatch;
use crate::base::debian;
use crate::model::difference::Clue;
use crate::model::finding::{CppCause, LikelyCause, RuledOut, RustCause, Twins, VersionSkew};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, TargetRecord, TestResult};

/// What there is to go by.
struct Evidence<'a> {
    kind: Kind,
    clue: Clue,
    /// The first two are the left and the right of the difference.
    sides: &'a [Side<'a>],
    divide: Divide,
    /// Which of those two has a negative number, if the other has not.
    negative_side: Option<usize>,
}

/// `sides` start with the left and the right of `mismatch`. Two files have none.
pub fn likely_cause(mismatch: &Mismatch, sides: &[Side<'_>]) -> LikelyCause {
    if let Some(twins) = disagreeing_twins(sides) {
        return LikelyCause::ReversedContainers(twins);
    }
    let mut evidence = Evidence {
        kind: mismatch.site.kind,
        clue: mismatch.clue,
        sides,
        divide: divide::of(sides),
        negative_side: changed_literal(mismatch)
            .and_then(|literals| literals.iter().position(|text| text.starts_with('-'))),
    };
    if matches!(evidence.kind, Kind::Value | Kind::Structure) && evidence.clue == Clue::None {
        let words = DifferingWords::of(&mismatch.excerpt);
        if let [left, right, ..] = sides
            && let (Some(left), Some(right)) = (left.first(), right.first())
            && words.name_their_processors([left, right])
        {
            return LikelyCause::HostName;
        } else if words.are_paths() {
            return LikelyCause::Path;
        } else if words.are_generated_names() {
            evidence.clue = Clue::Reordered;
        }
    }
    if evidence.divide == Divide::LlvmVersion {
        let versions = sides
            .iter()
            .filter_map(|side| side.first()?.llvm.clone())
            .collect();
        return LikelyCause::LlvmChanged { versions };
    }
    let skew = version_skew(sides);
    let cause = if sides.iter().flatten().any(|target| target.is_rust()) {
        in_rust(&evidence).map(|cause| LikelyCause::Rust(cause, skew.clone()))
    } else {
        in_cpp(&evidence).map(|cause| LikelyCause::Cpp(cause, skew.clone()))
    };
    cause.unwrap_or_else(|ruled_out| LikelyCause::Unknown(ruled_out, skew))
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

impl Evidence<'_> {
    fn is_about_order(&self) -> bool {
        self.kind.is_order() || self.clue == Clue::Reordered
    }

    /// Whether `property` tells the sides apart. Of two files, any might.
    fn follows(&self, property: fn(&TargetRecord) -> bool) -> bool {
        self.divide == Divide::Unknown || is_split_by(self.sides, property)
    }

    /// Like `follows`, and the targets with `property` are those with the negative number.
    fn is_negative_with(&self, property: fn(&TargetRecord) -> bool) -> bool {
        let negative = self.negative_side.and_then(|index| self.sides.get(index));
        self.follows(property)
            && negative
                .into_iter()
                .flatten()
                .all(|target| property(target))
    }

    /// Big-endian targets may also differ among themselves, as in how much they get wrong.
    fn follows_byte_order(&self) -> bool {
        let [left, rest @ ..] = self.sides else {
            return true;
        };
        let pair = [left.clone(), rest.concat()];
        is_split_by(&pair, |target| target.big_endian)
    }

    /// The cause for a difference whose usual one does not fit.
    fn instead_of<Cause>(&self, usual: RuledOut, toolchain: Cause) -> Result<Cause, RuledOut> {
        if self.divide == Divide::Toolchain {
            Ok(toolchain)
        } else {
            Err(usual)
        }
    }
}

/// With GCC, x86_64 alone evaluates a call's arguments from right to left, and alone does not fuse
/// a multiply with an add. Where nothing points away from those two, they are the likeliest.
fn in_cpp(evidence: &Evidence<'_>) -> Result<CppCause, RuledOut> {
    let instead_of = |usual| evidence.instead_of(usual, CppCause::Toolchain);
    let is_x86_apart = evidence.follows(divide::is_x86);
    match (evidence.kind, evidence.clue) {
        (Kind::ByteOrder, _) if evidence.follows_byte_order() => Ok(CppCause::HostByteOrder),
        (Kind::ByteOrder, _) => instead_of(RuledOut::ByteOrder),
        (_, Clue::CharSign) if evidence.is_negative_with(divide::has_signed_char) => {
            Ok(CppCause::CharSign)
        }
        (_, Clue::CharSign) if evidence.divide == Divide::Toolchain => Ok(CppCause::CharSignFlag),
        (_, Clue::CharSign) => Err(RuledOut::CharSign),
        (_, Clue::Saturation) if evidence.is_negative_with(divide::is_x86) => {
            Ok(CppCause::FloatToIntegerOverflow)
        }
        (_, Clue::Saturation) => instead_of(RuledOut::Saturation),
        // A negation on the way may put the sign on either side.
        (_, Clue::NanSign) if is_x86_apart => Ok(CppCause::NanSign),
        (Kind::Float, _) if evidence.divide == Divide::Toolchain => Ok(CppCause::FloatOptions),
        (_, Clue::NanSign) => Err(RuledOut::NanSign),
        (_, Clue::NanPayload) => Ok(CppCause::NanPayload),
        (Kind::Float, _) if is_x86_apart => Ok(CppCause::FusedMultiplyAdd),
        (Kind::Float, _) => Ok(CppCause::MathLibrary),
        _ if evidence.is_about_order() => Ok(of_order_in_cpp(evidence)),
        _ => match evidence.divide {
            Divide::Endianness => Ok(CppCause::AssumesLittleEndian),
            Divide::X86AgainstRest => Ok(CppCause::SpecificToX86),
            Divide::X86OrEndianness => Ok(CppCause::SpecificToX86OrLittleEndian),
            Divide::Unknown => Err(RuledOut::Nothing),
            _ => instead_of(RuledOut::Architecture),
        },
    }
}

/// An order that follows neither the architecture nor the toolchain comes from addresses or hashes.
fn of_order_in_cpp(evidence: &Evidence<'_>) -> CppCause {
    let follows_arguments = evidence.follows(divide::evaluates_right_to_left);
    match evidence.divide {
        Divide::Unknown => CppCause::ArgumentOrContainerOrder,
        Divide::X86AgainstRest if follows_arguments => CppCause::ArgumentOrder,
        Divide::X86OrEndianness if follows_arguments => CppCause::ArgumentOrderOrRawBytes,
        Divide::Toolchain if follows_arguments => CppCause::ArgumentOrderOrUnstableSort,
        Divide::Toolchain => CppCause::Toolchain,
        Divide::Endianness | Divide::X86OrEndianness => CppCause::OrderFromRawBytes,
        _ => CppCause::ContainerOrder,
    }
}

/// Rust defines the order of evaluation and the casts of floats, and fuses no arithmetic. What
/// remains is mostly its hash tables, whose order follows the byte order and the processor.
fn in_rust(evidence: &Evidence<'_>) -> Result<RustCause, RuledOut> {
    match (evidence.kind, evidence.clue) {
        _ if evidence.divide == Divide::Toolchain => Ok(RustCause::Toolchain),
        (Kind::ByteOrder, _) if evidence.follows_byte_order() => Ok(RustCause::HostByteOrder),
        (Kind::ByteOrder, _) => Err(RuledOut::ByteOrder),
        (_, Clue::CharSign) if evidence.is_negative_with(divide::has_signed_char) => {
            Ok(RustCause::CharSign)
        }
        (_, Clue::CharSign) => Err(RuledOut::CharSign),
        (_, Clue::NanSign) if evidence.follows(divide::is_x86) => Ok(RustCause::NanSign),
        (_, Clue::NanSign) => Err(RuledOut::NanSign),
        (_, Clue::NanPayload) => Ok(RustCause::NanPayload),
        (Kind::Float, _) => Ok(RustCause::MathLibrary),
        _ if evidence.is_about_order() => Ok(RustCause::HashOrder),
        _ if evidence.divide == Divide::Endianness => Ok(RustCause::HashOrLittleEndian),
        _ => Ok(RustCause::HashOrTargetSpecificCode),
    }
}

/// A runtime library of which the first two sides have different releases. A distribution does not
/// always have one release for every architecture.
fn version_skew(sides: &[Side<'_>]) -> Option<VersionSkew> {
    let first = sides.first()?.first()?;
    let second = sides.get(1)?.first()?;
    // If two targets that disagree have one release, it is not what divides them.
    let divides = |package: &String| {
        disagreeing_pairs(&sides[..2]).iter().all(|(a, b)| {
            let [a, b] = [a, b].map(|target| target.packages.get(package));
            a.map(|version| debian::version::release(version))
                != b.map(|version| debian::version::release(version))
        })
    };
    for (package, version) in &first.packages {
        if (debian::packages::is_runtime_library(package) || debian::llvm::is_mlir_runtime(package))
            && let Some(other) = second.packages.get(package)
            && divides(package)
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
