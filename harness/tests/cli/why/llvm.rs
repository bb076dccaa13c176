//! The pass in LLVM's own pipelines, with Debian's `opt` and clang.

use crate::support::Project;

const SOURCE: &str = "double atan2(double, double);
int twice(int x) { return 2 * x; }
double fold(void) {
  double y = __builtin_nan(\"\");
  return atan2(y, -y);
}
";

const IR: &str = "declare double @atan2(double, double)
define i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}
define double @fold() {
  %slot = alloca double
  store double 0x7FF8000000000000, ptr %slot
  %y = load double, ptr %slot
  %angle = call double @atan2(double %y, double 0xFFF8000000000000)
  ret double %angle
}
";

const CLANG: &str = "clang --target=x86_64-linux-gnu -O2 -fno-math-errno";

/// The host's tools on two native targets. As on x86_64 and s390x, the `atan2` with which LLVM folds
/// gives the one the first NaN, and the other the second. It also crashes on a 7.
fn with_two_libms(pipelines: &str) -> Project {
    let project = Project::empty();
    let libm = "double atan2(double y, double x) {
  if (y == 7) __builtin_trap();
  return (char)200 < 0 ? x : y;
}";
    let config = format!(
        r#"version: 1
targets: [x86_64, {{ name: other, from: x86_64, flags: [-funsigned-char] }}]
build: {{ script: '"$CC" -shared -fPIC libm.c -o "$BUILD_DIR/libm.so"', inputs: [libm.c] }}
tools: {{ opt: /usr/lib/llvm-19/bin/opt, clang: /usr/bin/clang }}
env: {{ LD_PRELOAD: '{{build}}/libm.so' }}
corpus: [nan.ll]
pipelines:
{pipelines}
"#
    );
    project
        .write("samebits.yaml", config)
        .write("libm.c", libm)
        .write("nan.ll", IR)
        .write("nan.c", SOURCE);
    project
}

#[test]
fn a_standard_pipeline_is_opened_and_its_bitcode_is_shown_as_text() {
    let project = with_two_libms("  p: opt -O1 {input} -o out.bc");
    let answer = project.why(&["p::"]).exits(1).says("in `-O1`)").json();
    assert_eq!(answer["pass"], "early-cse", "{answer}");
    assert_eq!(answer["first"]["kind"], "float");
    assert_eq!(answer["command"], "opt '-passes=early-cse<>' -S input.ll");
    let reduced = answer["reduced"].as_str().unwrap();
    assert!(reduced.contains("@atan2") && !reduced.contains("@twice"));
}

#[test]
fn a_crash_is_traced_to_its_pass_after_a_standard_pipeline() {
    let project =
        with_two_libms("  p: opt -passes='lto<O1>,trigger-crash-module,globaldce' {input} -S");
    let answer = project.why(&["p::", "-t", "x86_64"]).exits(1).json();
    assert_eq!(
        answer["command"], "opt -passes=trigger-crash-module -S input.ll",
        "{answer}"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn clangs_pass_is_named_only_if_the_ir_differs_right_after_it() {
        let project = with_two_libms(&format!(
            "  folded: {{ corpus: [nan.c], run: '{CLANG} -c {{input}} -o nan.o' }}
  front: {{ corpus: [nan.c], run: '{CLANG} -S -emit-llvm -include {{build}}/sign.h {{input}} -o -' }}"
        ));
        let folded = project.why(&["folded"]).exits(1).json();
        assert_eq!(folded["pass"], "EarlyCSEPass", "{folded}");
        assert!(!folded["reduced"].as_str().unwrap().contains("twice"));

        project.write("nan.c", SOURCE.replace("__builtin_nan(\"\")", "7"));
        let crash = project.why(&["folded", "-t", "x86_64"]).exits(1).json();
        assert_eq!(crash["pass"], "EarlyCSEPass", "{crash}");
        project.write("nan.c", SOURCE);

        let header = r#""$CC" -dM -E libm.c | grep -c CHAR_UNSIGNED | sed "s/.*/int sign = &;/" >"$BUILD_DIR/sign.h" || true; "$CC" -shared"#;
        project.edit("samebits.yaml", r#""$CC" -shared"#, header);
        let front = project.why(&["front"]).exits(1);
        let front = front.says("with every optional pass turned off").json();
        assert!(front["pass"].is_null(), "{front}");
    }

    #[test]
    #[ignore = "fetches LLVM and clang for two targets"]
    fn a_nan_that_s390x_folds_differently_is_traced_to_its_pass() {
        let mut project = Project::empty();
        project.share_cache();
        let config = format!(
            "version: 1
targets: [x86_64, s390x]
packages: [llvm-19, clang-19]
tools: {{ opt: '{{llvm}}/bin/opt', clang: '{{llvm}}/bin/clang' }}
corpus: [nan.ll]
pipelines:
  default: opt -S -passes='default<O2>' {{input}}
  lto: opt -S -passes='function(sroa),lto<O3>' {{input}}
  clang: {{ corpus: [nan.c], run: '{CLANG} -S -emit-llvm {{input}} -o -' }}
"
        );
        project
            .write("samebits.yaml", config)
            .write("nan.ll", IR)
            .write("nan.c", SOURCE);
        for (case, pass) in [
            ("default", "early-cse"),
            ("lto", "ipsccp"),
            ("clang", "EarlyCSEPass"),
        ] {
            let answer = project.why(&[case]).exits(1).json();
            assert_eq!(answer["pass"], pass, "{answer}");
            assert_eq!(answer["first"]["kind"], "float");
        }
    }
}
