//! Says what sets the sides of a difference apart. A side is a group of targets that agree, and a
//! target is one build of the compiler under test.

use crate::model::record::TargetRecord;

/// Targets that agree with each other.
pub type Side<'a> = Vec<&'a TargetRecord>;

#[derive(Clone, Copy, PartialEq)]
pub enum Divide {
    /// They are the two files of `samebits diff`, with no targets behind them.
    Unknown,
    LlvmVersion,
    /// Targets of one architecture disagree.
    Toolchain,
    X86AgainstRest,
    Endianness,
    /// Either fits, as with only x86_64 and s390x.
    X86OrEndianness,
    Other,
}

pub fn of(sides: &[Side<'_>]) -> Divide {
    if sides.is_empty() || sides.iter().any(Vec::is_empty) {
        return Divide::Unknown;
    }
    let pairs = disagreeing_pairs(sides);
    if pairs.iter().any(|(a, b)| a.processor == b.processor) {
        let has_two_llvms = |(a, b): &(&TargetRecord, &TargetRecord)| {
            a.llvm.is_some() && b.llvm.is_some() && a.llvm != b.llvm
        };
        if pairs.iter().all(has_two_llvms) {
            return Divide::LlvmVersion;
        }
        return Divide::Toolchain;
    }
    match (
        is_split_by(sides, is_x86),
        is_split_by(sides, |target| target.big_endian),
    ) {
        (true, true) => Divide::X86OrEndianness,
        (true, false) => Divide::X86AgainstRest,
        (false, true) => Divide::Endianness,
        (false, false) => Divide::Other,
    }
}

/// Every pair of targets that are on different sides.
pub fn disagreeing_pairs<'a>(sides: &[Side<'a>]) -> Vec<(&'a TargetRecord, &'a TargetRecord)> {
    let mut pairs = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        for &target in side {
            let others = sides[index + 1..].iter().flatten();
            pairs.extend(others.map(|&other| (target, other)));
        }
    }
    pairs
}

/// Whether there are two sides, and `property` holds for all of one and none of the other.
pub fn is_split_by(sides: &[Side<'_>], property: fn(&TargetRecord) -> bool) -> bool {
    sides.len() == 2
        && disagreeing_pairs(sides)
            .iter()
            .all(|(a, b)| property(a) != property(b))
}

pub fn is_x86(target: &TargetRecord) -> bool {
    pattern!(r"^(x86|i[3-6]86)").is_match(&target.processor)
}

/// By the architecture's ABI on Linux. A flag can change it.
pub fn has_signed_char(target: &TargetRecord) -> bool {
    is_x86(target) || pattern!(r"^(mips|loong|sparc)").is_match(&target.processor)
}

/// Of a call's arguments. A tool that samebits did not build is taken to be GCC's work.
pub fn evaluates_right_to_left(target: &TargetRecord) -> bool {
    let compiler = target.compiler.as_deref().unwrap_or_default();
    is_x86(target) && !compiler.contains("clang")
}
