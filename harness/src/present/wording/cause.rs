//! The words for the likely cause of a difference or an instability. Lines are broken for a
//! terminal.
//!
//! An instability is output that varies between runs on one target. `--shake` looks for its cause
//! by running the case again while varying one thing at a time, such as the heap's layout.

use crate::base::text::list;
use crate::model::finding::{
    CppCause, Instability, LikelyCause, RuledOut, RustCause, Shaking, SourceLanguage, Twins,
    VersionSkew,
};
use crate::model::record::Variation;

pub fn of_difference(cause: &LikelyCause) -> String {
    match cause {
        LikelyCause::LlvmChanged { versions } => {
            format!("a change in LLVM between {}.", versions.join(" and "))
        }
        LikelyCause::ReversedContainers(twins) => of_reversal(twins),
        LikelyCause::Cpp(cause, skew) => with_skew(in_cpp(*cause), skew.as_ref()),
        LikelyCause::Rust(cause, skew) => with_skew(in_rust(*cause), skew.as_ref()),
        LikelyCause::HostName => {
            "the output names the machine that the tool runs on, as a default \
             triple does.\nGive the tool a fixed one, or `mask:` the text."
                .to_owned()
        }
        LikelyCause::Path => "an absolute path reaches the output, and it is not the same on both \
             sides.\nPrint a relative path, or `mask:` it."
            .to_owned(),
        LikelyCause::Unknown(ruled_out, skew) => {
            with_skew(&format!("not known. {}", not(*ruled_out)), skew.as_ref())
        }
    }
}

fn not(ruled_out: RuledOut) -> &'static str {
    match ruled_out {
        RuledOut::Nothing => "Two files do not show which machines agree.",
        RuledOut::ByteOrder => {
            "It looks like the host's byte order, but the targets that agree\n\
             are not those of one byte order."
        }
        RuledOut::CharSign => {
            "It looks like the sign of `char`, but the targets with the negative value\n\
             are not those on which `char` is signed."
        }
        RuledOut::Saturation => {
            "It looks like an out-of-range float that is converted to an integer,\n\
             but the targets with the least integer are not those that give it then."
        }
        RuledOut::NanSign => {
            "Processors differ in the sign of a new NaN, but not in the way\n\
             that these targets are divided."
        }
        RuledOut::Architecture => {
            "Neither the byte order nor what only x86_64 has divides the targets\n\
             like this. --shake tells whether the output depends on memory."
        }
    }
}

pub fn of_reversal(Twins { forward, reversed }: &Twins) -> String {
    format!(
        "a loop over a SmallPtrSet, DenseSet or DenseMap that is ordered by address.\n\
         {reversed} is {forward} with those running backwards. Use SetVector or MapVector."
    )
}

/// Adds that the two sides have different releases of a runtime library, if they do.
fn with_skew(cause: &str, skew: Option<&VersionSkew>) -> String {
    let Some(VersionSkew {
        package,
        targets,
        versions,
    }) = skew
    else {
        return cause.to_owned();
    };
    format!(
        "{cause}\nAlso, {package} is {} on {} and {} on {}.",
        versions[0], targets[0], versions[1], targets[1]
    )
}

fn in_cpp(cause: CppCause) -> &'static str {
    match cause {
        CppCause::HostByteOrder => {
            "memory is read or written in the host's byte order (memcpy, a pointer cast, \
             raw data).\n\
             s390x is big-endian; use llvm::support::endian or shifts."
        }
        CppCause::CharSign => {
            "plain `char` is signed on x86_64 and unsigned on aarch64, s390x and ppc64le.\n\
             Use int8_t or uint8_t."
        }
        CppCause::CharSignFlag => {
            "plain `char` is signed on one side only, as after -funsigned-char or -fsigned-char.\n\
             Use int8_t or uint8_t."
        }
        CppCause::FloatToIntegerOverflow => {
            "an out-of-range float is converted to an integer. x86_64 gives the least integer,\n\
             and the others saturate. Check the range first."
        }
        CppCause::NanSign => {
            "a NaN is computed on the host while folding. x86_64 sets its sign bit and the others\n\
             do not. Fold with APFloat, or make NaNs canonical."
        }
        CppCause::NanPayload => {
            "a NaN passes through the host's arithmetic, and processors differ in which payload\n\
             they keep. Fold with APFloat, or make NaNs canonical."
        }
        CppCause::FloatOptions => {
            "host arithmetic that is compiled differently for one architecture: another compiler,\n\
             -ffp-contract, -ffast-math or -march, or another libm. Fold with APFloat."
        }
        CppCause::FusedMultiplyAdd => {
            "host arithmetic. From -O2, GCC fuses multiply and add except on x86_64\n\
             (-ffp-contract=off stops it); libm and `long double` differ too."
        }
        CppCause::MathLibrary => {
            "host arithmetic: libm's results differ between architectures. Fold with APFloat."
        }
        CppCause::ArgumentOrder => {
            "these are created in the arguments of one C++ call. GCC evaluates arguments\n\
             right to left on x86_64, left to right on the others. Use one statement for each."
        }
        CppCause::ArgumentOrderOrRawBytes => {
            "these are created in the arguments of one C++ call. GCC evaluates arguments\n\
             right to left on x86_64, left to right on the others. Use one statement for each.\n\
             An order that follows the byte order fits too; aarch64 as a target tells which."
        }
        CppCause::ArgumentOrderOrUnstableSort => {
            "these are created in the arguments of one C++ call, or sorted unstably;\n\
             both depend on the C++ compiler and its library."
        }
        CppCause::OrderFromRawBytes => {
            "the order comes from a hash or a comparison of raw bytes, or from addresses.\n\
             --shake tells which."
        }
        CppCause::ArgumentOrContainerOrder => {
            "ops are created in the arguments of one C++ call, or in a loop over a container\n\
             that is ordered by address or by hash."
        }
        CppCause::ContainerOrder => {
            "a loop over a container that is ordered by address or by hash.\n\
             --shake tells whether it is addresses."
        }
        CppCause::AssumesLittleEndian => {
            "code that assumes a little-endian host. Data may be lost, not just reordered."
        }
        CppCause::SpecificToX86 => {
            "something that only x86_64 has: signed `char`, 80-bit `long double`, no fused\n\
             multiply-add, or arguments evaluated right to left."
        }
        CppCause::Toolchain => {
            "these targets differ in compiler, flags or packages, not in architecture."
        }
        CppCause::SpecificToX86OrLittleEndian => {
            "code that assumes a little-endian host, or something that only x86_64 has, such as\n\
             signed `char`. aarch64 as a target tells which."
        }
    }
}

fn in_rust(cause: RustCause) -> &'static str {
    match cause {
        RustCause::HostByteOrder => {
            "bytes are read or written in the host's order (to_ne_bytes, transmute, bytemuck).\n\
             s390x is big-endian; use to_le_bytes and from_le_bytes."
        }
        RustCause::CharSign => {
            "c_char is i8 on x86_64 and u8 on aarch64, s390x and ppc64le. Use i8 or u8."
        }
        RustCause::NanSign => {
            "the bits of a computed NaN reach the output. x86_64 sets its sign bit and the others\n\
             do not. Make NaNs canonical."
        }
        RustCause::NanPayload => {
            "the bits of a computed NaN reach the output, and processors differ in which payload\n\
             they keep. Make NaNs canonical."
        }
        RustCause::MathLibrary => {
            "powf, exp, sin and their like call the C library, whose results differ between\n\
             architectures. The libm crate gives the same everywhere."
        }
        RustCause::Toolchain => {
            "these targets differ in C compiler, flags or packages, not in architecture."
        }
        RustCause::HashOrder => {
            "the order comes from a hash: a loop over a hash table, or a sort by interned ids. \
             Even with\n\
             a fixed seed, a hash follows the byte order and the processor. \
             Use IndexMap, or sort by name."
        }
        RustCause::HashOrLittleEndian => {
            "a hash decides an order or a name, \
             and follows the byte order even with a fixed seed;\n\
             or code assumes a little-endian host."
        }
        RustCause::HashOrTargetSpecificCode => {
            "the order of a hash table, code under `cfg(target_arch)`, or C code that is linked in."
        }
    }
}

pub fn of_instability(instability: &Instability) -> String {
    let language = instability.language;
    if !instability.varies_with.is_empty() {
        let causes: Vec<&str> = instability
            .varies_with
            .iter()
            .map(|variation| of_variation(*variation, language))
            .collect();
        return causes.join("\n");
    }
    match (&instability.shaking, language) {
        (Shaking::DiffersWhenHeld, _) => {
            "something that --shake cannot hold still: /dev/urandom, a process id, or a race."
                .into()
        }
        (Shaking::AddressesMoved { targets }, _) => format!(
            "not known. The addresses of the program and its stack could not be held still on {}.\n\
             Try --shake on an emulated target, or outside a container.",
            list(targets)
        ),
        (Shaking::SteadyWhenHeld, _) => {
            "not known. The output was steady under --shake, and no one variation changed it."
                .into()
        }
        (Shaking::NotTried, SourceLanguage::Cpp) => {
            "addresses, the clock or threads, not the architecture. --shake tells which.".into()
        }
        (Shaking::NotTried, SourceLanguage::Rust) => {
            "a loop over a HashMap or HashSet, or else addresses, the clock or threads;\n\
             not the architecture. --shake tells which."
                .into()
        }
    }
}

pub(super) fn of_variation(variation: Variation, language: SourceLanguage) -> &'static str {
    match (variation, language) {
        (Variation::HeapLayout, SourceLanguage::Cpp) => {
            "a loop over a container keyed by pointers (DenseMap, SmallPtrSet), \
             or a printed address.\n\
             Use MapVector or SetVector."
        }
        (Variation::HeapLayout, SourceLanguage::Rust) => {
            "an address is hashed, sorted or printed, as by Rc::as_ptr."
        }
        (Variation::LoadAddresses, SourceLanguage::Cpp) => {
            "the address of a function, a global or a local variable is hashed, sorted or printed.\n\
             A TypeID is such an address."
        }
        (Variation::LoadAddresses, SourceLanguage::Rust) => {
            "the address of a function, a static or a local variable is hashed, sorted or printed."
        }
        (Variation::RandomBytes, SourceLanguage::Cpp) => {
            "a hash table or a random generator is seeded by the system. \
             Sort first, or fix the seed."
        }
        (Variation::RandomBytes, SourceLanguage::Rust) => {
            "a loop over a HashMap or HashSet, whose order is seeded anew in every run.\n\
             Use BTreeMap or IndexMap, or sort first."
        }
        (Variation::MemoryContents, _) => {
            "memory is read before it is written, or after it is freed."
        }
        (Variation::Clock, _) => {
            "the time seeds a random generator or is printed. Fix the seed, or `mask:` the text."
        }
        (Variation::ThreadCount, _) => {
            "threads share a counter or a list, or the number of processors is used."
        }
        (Variation::Locale, _) => "numbers, sorting or dates follow the locale or the time zone.",
        (Variation::WorkingFolder | Variation::Steady, _) => "an absolute path reaches the output.",
    }
}
