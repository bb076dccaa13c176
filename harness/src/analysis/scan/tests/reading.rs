use super::super::{File, Unparsed, added};
use super::{check, hazards, scan_in};
use crate::model::hazard::{ArgumentOrder, Complaint};

#[test]
fn macros_and_directives_hide_nothing_around_them() {
    check(
        r#"
#define GEN_PASS_DEF_LOWER \
  g(b.create<AOp>(), b.create<AOp>())
class MYLIB_EXPORT Lower : public impl::LowerBase<Lower> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Lower)
  DenseSet<Value> values;
  LLVM_ATTRIBUTE_UNUSED void run(OpBuilder &b, ArrayRef<int> sizes = {}) {
    LLVM_DEBUG({ for (Value v : values) llvm::errs() << v; });
    char quote = '"';
    auto text = R"x(" /* )" { )x";
#if LLVM_VERSION_MAJOR > 18
    if (modern) {
#else
    if (ancient) {
#endif
      for (Value v : values) b.create<AOp>(v, 1'000'000); // likely
    }
#if 0
    g(b.create<AOp>(), b.create<AOp>());
#elif A
    g(b.create<AOp>(), b.create<AOp>()); // likely
#else
    g(b.create<AOp>(), b.create<AOp>()); // likely
#endif
#ifndef NDEBUG
    for (Value v : values) llvm::errs() << v; // possible
#endif
    this is not C++ at all $ ;
    g(b.create<AOp>(), b.create<AOp>()); // likely
  }
};
"#,
    );
}

#[test]
fn a_comment_with_a_reason_silences_one_site() {
    let project = r#"
void f(OpBuilder &b, DenseSet<Value> &set) {
  // samebits-ignore: both are folded.
  // More on that.
  Value sum =
      g(b.create<AOp>(), b.create<AOp>());
  g(b.create<AOp>(), b.create<AOp>()); // likely
  g(b.create<AOp>(),
    b.create<AOp>()); /* samebits-ignore(argument-order) folded */
  for (Value v : set) // samebits-ignore: it has one element
    g(b.create<AOp>(), b.create<AOp>()); // likely
  // samebits-ignore(address-order): another rule
  g(b.create<AOp>(), b.create<AOp>()); // likely
  // Do not add samebits-ignore: this is real.
  g(b.create<AOp>(), b.create<AOp>()); // likely
  // samebits-ignore:
  g(b.create<AOp>(), b.create<AOp>()); // likely
  // samebits-ignore(argument-ordr): misspelt
  g(b.create<AOp>(), b.create<AOp>()); // likely
}
"#;
    check(project);
    let scanned = scan_in(project, ArgumentOrder::LeftToRight).remove(0);
    let complaints: Vec<_> = scanned
        .complaints
        .into_iter()
        .map(|(at, complaint)| (at.line, complaint))
        .collect();
    assert_eq!(scanned.silenced, 3);
    assert_eq!(
        complaints,
        [
            (16, Complaint::NoReason),
            (18, Complaint::UnknownRule("argument-ordr".into()))
        ]
    );
}

#[test]
fn only_an_added_hazard_is_new() {
    let site = "g(b.create<AOp>(), b.create<AOp>());";
    let old = hazards(&format!("void f(OpBuilder &b) {{ {site} }}"));
    for (project, new_lines) in [
        (format!("\n\nvoid f(OpBuilder &b) {{\n{site} }}"), &[][..]),
        (format!("void renamed(OpBuilder &b) {{ {site} }}"), &[]),
        (
            format!("// FILE moved.cpp\nvoid renamed(OpBuilder &b) {{ {site} }}"),
            &[],
        ),
        (
            format!("// FILE moved.cpp\nvoid f(OpBuilder &b) {{ {site} }}"),
            &[],
        ),
        (
            "void f(OpBuilder &b) { g(b.create<AOp>(1), b.create<AOp>(), 2); }".to_owned(),
            &[],
        ),
        (format!("void f(OpBuilder &b) {{ {site}\n{site} }}"), &[2]),
        (
            format!("void copy(OpBuilder &b) {{ {site} }}\nvoid f(OpBuilder &b) {{ {site} }}"),
            &[1],
        ),
        (
            format!("void f(OpBuilder &b) {{ g(b.create<BOp>(), b.create<BOp>());\n{site} }}"),
            &[1],
        ),
    ] {
        let lines: Vec<u32> = added(hazards(&project), &old)
            .iter()
            .map(|hazard| hazard.line)
            .collect();
        assert_eq!(lines, new_lines, "{project}");
    }
}

#[test]
fn deep_nesting_is_refused_and_circles_end() {
    let nested = format!("int x = {}1{};", "(".repeat(6000), ")".repeat(6000));
    assert_eq!(
        File::parse(String::new(), String::new(), nested).err(),
        Some(Unparsed::TooDeep)
    );
    check(
        r#"
#include "main.cpp"
using A = B; using B = A; struct C : D {}; struct D : C {};
auto ping() { return pong(); } auto pong() { return ping(); }
void f(OpBuilder &b, A a, C c, DenseSet<Value> set) {
  auto self = self;
  for (auto x : a) for (auto y : c.member) for (auto z : self) for (auto w : ping()) b.create<AOp>();
  auto it = set.begin(); // possible
  auto other = it;
  it = other;
}
"#,
    );
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig::with_cases(200))]
    #[test]
    fn damaged_source_causes_no_panic(cuts in proptest::collection::vec((0..600usize, 0..20usize, "[(){}<>\"'#/*;,\\\\\n é]{0,3}"), 1..6)) {
        let mut text: Vec<char> = "#include \"llvm/A.h\"\n#if A\nusing S = DenseSet<Value>;\n#endif\nstruct P { S s; S &get() { return s; }
            Value f(OpBuilder &b, std::map<A *, int> m) { // samebits-ignore: é\n if (x) return g(b.create<AOp>(\"é\"), h(b.create<BOp>(), R\"(a)\"));
            for (auto &[k, v] : m) { out.push_back(k); m.erase(k); } LLVM_DEBUG(s.size()); llvm::sort(out, [](A *a, A *c) { return a < c; });
            std::mt19937 e(time(0)); for (Value v : get()) if (s.find(v) != s.end() && s.insert(v).second) b.clone(v); } };".chars().collect();
        for (start, length, inserted) in cuts {
            let start = start % text.len();
            text.splice(start..(start + length).min(text.len()), inserted.chars());
        }
        let text: String = text.into_iter().collect();
        for edits in hazards(&text).into_iter().flat_map(|hazard| hazard.fix) {
            proptest::prop_assert_ne!(&super::apply(&text, &edits.iter().collect::<Vec<_>>()), &text);
        }
    }
}
