//! A cause must fit the targets that differ, and those must be grouped as they agree.
//!
//! A case's outputs are given for x86_64, aarch64 and s390x, in that order.

use crate::analysis::judge::fixtures::*;
use crate::model::finding::{CppCause, Detail, Disagreement, LikelyCause, RuledOut, RustCause};
use crate::model::record::{Outcome, Run};

fn printing(outputs: [&str; 3]) -> Run {
    run([case("p::a.mlir", outputs.map(prints))])
}

fn differences(run: &Run) -> Vec<Disagreement> {
    let findings = judged(run).cases.remove(0).findings.into_iter();
    let differences = findings.filter_map(|finding| match finding.detail {
        Detail::TargetsDiffer(disagreement) => Some(disagreement),
        _ => None,
    });
    differences.collect()
}

fn causes(run: &Run) -> Vec<LikelyCause> {
    Vec::from_iter(differences(run).into_iter().map(|found| found.cause))
}

fn cpp(cause: CppCause) -> LikelyCause {
    LikelyCause::Cpp(cause, None)
}

fn not(ruled_out: RuledOut) -> LikelyCause {
    LikelyCause::Unknown(ruled_out, None)
}

#[test]
fn a_cause_that_would_divide_the_targets_otherwise_is_ruled_out() {
    let (least, most) = ("v -2147483648", "v 2147483647");
    let (nan, other_nan) = ("v 0x7FC00000 : f32", "v 0x7FC00001 : f32");
    let rust = |cause| LikelyCause::Rust(cause, None);
    let both = |ruled_out| [not(ruled_out), not(ruled_out)];
    let anything = || rust(RustCause::HashOrTargetSpecificCode);
    for (outputs, expected) in [
        (
            ["v -nan", "v nan", "v nan"],
            [cpp(CppCause::NanSign), rust(RustCause::NanSign)],
        ),
        (["v nan", "v nan", "v -nan"], both(RuledOut::NanSign)),
        (
            [nan, nan, other_nan],
            [cpp(CppCause::NanPayload), rust(RustCause::NanPayload)],
        ),
        (
            ["v -63", "v 193", "v 193"],
            [cpp(CppCause::CharSign), rust(RustCause::CharSign)],
        ),
        (["v 193", "v -63", "v -63"], both(RuledOut::CharSign)),
        (["v -63", "v 193", "v -63"], both(RuledOut::CharSign)),
        (
            [least, most, most],
            [cpp(CppCause::FloatToIntegerOverflow), anything()],
        ),
        (
            [most, least, least],
            [not(RuledOut::Saturation), anything()],
        ),
        (
            [least, most, least],
            [not(RuledOut::Saturation), anything()],
        ),
        (
            ["v 1", "v 1", "v 256"],
            [cpp(CppCause::HostByteOrder), rust(RustCause::HostByteOrder)],
        ),
        (["v 1", "v 256", "v 1"], both(RuledOut::ByteOrder)),
        (["v 1", "v 256", "v 256"], both(RuledOut::ByteOrder)),
        (
            ["v 1", "v 2", "v 3"],
            [not(RuledOut::Architecture), anything()],
        ),
    ] {
        let in_rust = changed(printing(outputs), |run| {
            run.targets[0].compiler = Some("rustc 1.91".into())
        });
        let found = [causes(&printing(outputs)), causes(&in_rust)].concat();
        assert_eq!(found, expected, "{outputs:?}");
    }
}

#[test]
fn paths_and_generated_names_are_recognised() {
    let on_aarch64 = |usual, other| [usual, other, usual];
    for (outputs, expected) in [
        (
            ["x86_64-linux-gnu", "aarch64-linux-gnu", "s390x-linux-gnu"],
            LikelyCause::HostName,
        ),
        (
            on_aarch64("at \"/opt/p/a.h\"", "at \"/opt/q/a.h\""),
            LikelyCause::Path,
        ),
        (
            on_aarch64("/opt/a.h:3", "/opt/a.h:4"),
            not(RuledOut::Architecture),
        ),
        (
            on_aarch64("top/u1/a", "top/u2/a"),
            not(RuledOut::Architecture),
        ),
        (
            on_aarch64("w _4_\nw _5_\n", "w _8_\nw _9_\n"),
            cpp(CppCause::ContainerOrder),
        ),
    ] {
        assert_eq!(causes(&printing(outputs)), [expected], "{outputs:?}");
    }
}

#[test]
fn a_cause_fits_the_toolchains_and_the_targets_that_ran() {
    let without_aarch64 = |outputs: [&str; 2]| {
        changed(printing([outputs[0], "", outputs[1]]), |run| {
            run.cases[0].outcomes.shift_remove("aarch64");
            run.targets.remove(1);
        })
    };
    let with_flags = |outputs: [&str; 2]| {
        changed(printing([outputs[0], outputs[1], outputs[0]]), |run| {
            run.targets[1].processor = "x86_64".into()
        })
    };
    let by_clang = changed(printing([IN_ORDER, REORDERED, REORDERED]), |run| {
        run.targets[0].compiler = Some("Debian clang version 19".into())
    });
    for (run, expected) in [
        (
            without_aarch64(["v 5", "v 7"]),
            CppCause::SpecificToX86OrLittleEndian,
        ),
        (
            without_aarch64([IN_ORDER, REORDERED]),
            CppCause::ArgumentOrderOrRawBytes,
        ),
        (with_flags(["v -63", "v 193"]), CppCause::CharSignFlag),
        (with_flags(["v -nan", "v nan"]), CppCause::FloatOptions),
        (with_flags([IN_ORDER, REORDERED]), CppCause::Toolchain),
        (by_clang, CppCause::ContainerOrder),
    ] {
        assert_eq!(causes(&run), [cpp(expected)]);
    }
}

#[test]
fn a_second_bug_does_not_change_the_cause_of_the_first() {
    let both = |ops, value| passes([tool("opt", ops), tool("emit", value)]);
    let outcomes = [
        both(IN_ORDER, "v 5"),
        both(REORDERED, "v 5"),
        both(REORDERED, "v 7"),
    ];
    let expected = [CppCause::ArgumentOrder, CppCause::AssumesLittleEndian];
    assert_eq!(
        causes(&run([case("p::a.mlir", outcomes)])),
        expected.map(cpp)
    );

    // A target that crashed shows no value, so it speaks for neither side.
    let outcomes = [prints("v 5"), crashes("f"), prints("v 7")];
    let expected = cpp(CppCause::SpecificToX86OrLittleEndian);
    assert_eq!(causes(&run([case("p::a.mlir", outcomes)])), [expected]);
}

#[test]
fn a_file_that_varies_neither_splits_a_group_nor_drops_a_target() {
    let writes = |log: &str, value| -> Outcome {
        passes([observed(tool("opt", ""), &[("log", log), ("out", value)])])
    };
    // The first varies in place, and the second is left out whole.
    for logs in [
        ["at 1\n", "at 2\n", "at 3\n", "at 4\n"],
        ["a\n", "a\nb\n", "c\n", "a\nd\n"],
    ] {
        for (values, expected) in [
            (["v 5", "v 5", "v 7"], ["x86_64,aarch64", "s390x"]),
            (["v 5", "v 7", "v 7"], ["x86_64", "aarch64,s390x"]),
        ] {
            let outcomes = [0, 1, 2].map(|target| writes(logs[target], values[target]));
            let again = vec![(None, Some(writes(logs[3], values[0])))];
            let found = differences(&run([with_reruns(case("p::a", outcomes), again)]));
            let groups = Vec::from_iter(found[0].groups.iter().map(|group| group.join(",")));
            assert_eq!(groups, expected, "{logs:?}");
            assert_eq!((found.len(), found[0].excerpts.len()), (1, 1));
        }
    }
}
