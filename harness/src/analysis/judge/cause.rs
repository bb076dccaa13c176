//! The likely cause of a difference, from its kind and from which targets agree.

use crate::model::difference::Clue;
use crate::model::kind::Kind;
use crate::model::record::TargetRecord;

/// What the agreeing groups have in common.
#[derive(Clone, Copy, PartialEq)]
enum Divide {
    /// Two files, with no targets behind them.
    Unknown,
    /// The groups have different versions of LLVM.
    Llvm,
    /// Targets of one architecture disagree.
    Toolchain,
    X86AgainstRest,
    Endianness,
    Other,
}

fn has_other_llvm(a: &TargetRecord, b: &TargetRecord) -> bool {
    a.processor == b.processor
        && a.llvm
            .as_ref()
            .zip(b.llvm.as_ref())
            .is_some_and(|(a, b)| a != b)
}

fn divide(groups: &[Vec<&TargetRecord>]) -> Divide {
    let pairs = || {
        groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| groups[index + 1..].iter().map(move |other| (group, other)))
    };
    let follows = |property: fn(&TargetRecord) -> bool| {
        let uniform = groups.iter().all(|group| {
            group
                .iter()
                .all(|target| property(target) == property(group[0]))
        });
        groups.len() == 2 && uniform && property(groups[0][0]) != property(groups[1][0])
    };
    match () {
        () if groups.is_empty() || groups.iter().any(Vec::is_empty) => Divide::Unknown,
        () if pairs().all(|(a, b)| a.iter().all(|x| b.iter().all(|y| has_other_llvm(x, y)))) => {
            Divide::Llvm
        }
        () if pairs().any(|(a, b)| {
            a.iter()
                .any(|x| b.iter().any(|y| x.processor == y.processor))
        }) =>
        {
            Divide::Toolchain
        }
        () if follows(|target| target.processor == "x86_64") => Divide::X86AgainstRest,
        () if follows(|target| target.big_endian) => Divide::Endianness,
        () => Divide::Other,
    }
}

pub fn of_difference(kind: Kind, clue: Clue, groups: &[Vec<&TargetRecord>]) -> String {
    use Divide::{Endianness, Toolchain, Unknown, X86AgainstRest};
    if divide(groups) == Divide::Llvm {
        let versions = groups
            .iter()
            .filter_map(|group| group.first()?.llvm.as_deref());
        return format!(
            "a change in LLVM between {}.",
            versions.collect::<Vec<_>>().join(" and ")
        );
    }
    let is_order = kind.is_equivalent()
        || clue == Clue::Reordered
        || matches!(kind, Kind::EffectOrder | Kind::ParameterOrder);
    if groups.iter().flatten().any(|target| target.is_rust()) {
        return in_rust(kind, clue, is_order, divide(groups)).to_owned()
            + &version_skew(groups).unwrap_or_default();
    }
    let cause = match (kind, clue, divide(groups)) {
        (Kind::ByteOrder, ..) => {
            "memory is read or written in the host's byte order (memcpy, a pointer cast, raw data).\ns390x is big-endian; use llvm::support::endian or shifts."
        }
        (_, Clue::CharSign, _) => {
            "plain `char` is signed on x86_64 and unsigned on aarch64, s390x and ppc64le.\nUse int8_t or uint8_t."
        }
        (_, Clue::Saturation, _) => {
            "an out-of-range float is converted to an integer. x86_64 gives the least integer,\nand the others saturate. Check the range first."
        }
        (_, Clue::NanSign, _) => {
            "a NaN is computed on the host while folding. x86_64 sets its sign bit and the others\ndo not. Fold with APFloat, or make NaNs canonical."
        }
        (Kind::Float, _, X86AgainstRest | Unknown | Toolchain) => {
            "host arithmetic. From -O2, GCC fuses multiply and add except on x86_64\n(-ffp-contract=off stops it); libm and `long double` differ too."
        }
        (Kind::Float, ..) => {
            "host arithmetic: libm's results differ between architectures. Fold with APFloat."
        }
        (_, _, X86AgainstRest) if is_order => {
            "these are created in the arguments of one C++ call. GCC evaluates arguments\nright to left on x86_64, left to right on the others. Use one statement for each."
        }
        (_, _, Toolchain) if is_order => {
            "these are created in the arguments of one C++ call, or sorted unstably;\nboth depend on the C++ compiler and its library."
        }
        (_, _, Endianness) if is_order => {
            "the order comes from a hash or a comparison of raw bytes, or from addresses.\n--shake tells which."
        }
        (_, _, Unknown) if is_order => {
            "ops are created in the arguments of one C++ call, or in a loop over a container\nthat is ordered by address or by hash."
        }
        _ if is_order => {
            "a loop over a container that is ordered by address or by hash.\n--shake tells whether it is addresses."
        }
        (_, _, Endianness) => {
            "code that assumes a little-endian host. Data may be lost, not just reordered."
        }
        (_, _, X86AgainstRest) => {
            "something that only x86_64 has: signed `char`, 80-bit `long double`, no fused\nmultiply-add, or arguments evaluated right to left."
        }
        (_, _, Toolchain) => {
            "these targets differ in compiler, flags or packages, not in architecture."
        }
        _ => "uninitialised memory, undefined behaviour, or a decision that depends on addresses.",
    };
    cause.to_owned() + &version_skew(groups).unwrap_or_default()
}

/// Rust defines the order of evaluation and the casts of floats, and fuses no arithmetic.
fn in_rust(kind: Kind, clue: Clue, is_order: bool, divide: Divide) -> &'static str {
    match (kind, clue, divide) {
        (Kind::ByteOrder, ..) => {
            "bytes are read or written in the host's order (to_ne_bytes, transmute, bytemuck).\ns390x is big-endian; use to_le_bytes and from_le_bytes."
        }
        (_, Clue::CharSign, _) => {
            "c_char is i8 on x86_64 and u8 on aarch64, s390x and ppc64le. Use i8 or u8."
        }
        (_, Clue::NanSign, _) => {
            "the bits of a computed NaN reach the output. x86_64 sets its sign bit and the others\ndo not. Make NaNs canonical."
        }
        (Kind::Float, ..) => {
            "powf, exp, sin and their like call the C library, whose results differ between\narchitectures. The libm crate gives the same everywhere."
        }
        (_, _, Divide::Toolchain) => {
            "these targets differ in C compiler, flags or packages, not in architecture."
        }
        _ if is_order => {
            "the order comes from a hash: a loop over a hash table, or a sort by interned ids. Even with\na fixed seed, a hash follows the byte order and the processor. Use IndexMap, or sort by name."
        }
        (_, _, Divide::Endianness) => {
            "a hash decides an order or a name, and follows the byte order even with a fixed seed;\nor code assumes a little-endian host."
        }
        _ => {
            "the order of a hash table, code under `cfg(target_arch)`, or C code that is linked in."
        }
    }
}

/// Debian does not always have one version of a package for every architecture.
fn version_skew(groups: &[Vec<&TargetRecord>]) -> Option<String> {
    let (first, second) = (groups.first()?.first()?, groups.get(1)?.first()?);
    let upstream = |version: &str| version.split('-').next().unwrap_or(version).to_owned();
    let matters =
        |name: &str| pattern!(r"^(libc6$|libstdc\+\+6$|libllvm|libmlir-\d+$)").is_match(name);
    first
        .packages
        .iter()
        .filter(|(name, _)| matters(name))
        .find_map(|(name, version)| {
            let other = second
                .packages
                .get(name)
                .filter(|other| upstream(other) != upstream(version))?;
            Some(format!(
                "\nAlso, {name} is {version} on {} and {other} on {}.",
                first.name, second.name
            ))
        })
}

/// What to say when only undeclared ops stand between two outputs and equivalence.
pub fn undeclared(ops: &[String]) -> String {
    let (verb, pronoun) = if ops.len() == 1 {
        ("is", "it has")
    } else {
        ("are", "they have")
    };
    format!(
        "{} {verb} unknown to samebits; the programs are equivalent if {pronoun} no effects",
        crate::base::text::list(ops.iter().map(|op| format!("`{op}`")))
    )
}
