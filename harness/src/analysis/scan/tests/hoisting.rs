use super::{fixed, fixed_in, refusal};
use crate::model::hazard::{ArgumentOrder, Refusal};

const HELPERS: &str = "Value make(OpBuilder &b, int n) { return b.create<AOp>(n); }
ValueRange view(OpBuilder &b) { return b.create<AOp>().getResults(); }
Value &kept(OpBuilder &b) { return slot = b.create<AOp>(); }
std::unique_ptr<Value> owned(OpBuilder &b) { return wrap(b.create<AOp>()); }
struct Named { Value value; StringRef name; };
Named named(OpBuilder &b) { return {b.create<AOp>(), text}; }
Value shown(OpBuilder &b) { os << 1; return b.create<AOp>(); }
int depth;
int indent() { depth += 2; return depth; }
int fresh() { return depth++; }
void consume(Value &&a, Value &&c);
";

fn function(body: &str) -> String {
    format!("{HELPERS}void f(OpBuilder &b) {{\n{body}\n}}")
}

#[track_caller]
fn check(order: ArgumentOrder, body: &str, expected: &str) {
    assert_eq!(fixed_in(&function(body), order), function(expected));
}

#[test]
fn arguments_become_locals_in_the_chosen_order() {
    let body =
        "  Value sum = g(b.create<a::MulOp>(x), 1, b.create<AddOp>(make(b, 1), SubOp::create(b)));";
    check(
        ArgumentOrder::LeftToRight,
        body,
        "  auto mul = b.create<a::MulOp>(x);
  auto operand = make(b, 1);
  auto sub = SubOp::create(b);
  auto add = b.create<AddOp>(operand, sub);
  Value sum = g(mul, 1, add);",
    );
    check(
        ArgumentOrder::RightToLeft,
        body,
        "  auto sub = SubOp::create(b);
  auto operand = make(b, 1);
  auto add = b.create<AddOp>(operand, sub);
  auto mul = b.create<a::MulOp>(x);
  Value sum = g(mul, 1, add);",
    );
}

#[test]
fn what_the_language_orders_keeps_its_order() {
    check(
        ArgumentOrder::RightToLeft,
        "b.create<FooOp>().g(ValueRange{b.create<OrOp>(), b.create<IfOp>()}, b.create<BarOp>()).h(make(b, 1));",
        "auto foo = b.create<FooOp>();
auto bar = b.create<BarOp>();
auto orValue = b.create<OrOp>();
auto ifValue = b.create<IfOp>();
foo.g(ValueRange{orValue, ifValue}, bar).h(make(b, 1));",
    );
}

#[test]
fn a_choice_moves_as_a_whole() {
    check(
        ArgumentOrder::LeftToRight,
        "g(x ? make(b, 1) : y, b.create<AddOp>());",
        "auto operand = x ? make(b, 1) : y;\nauto add = b.create<AddOp>();\ng(operand, add);",
    );
}

#[test]
fn names_fit_the_code_and_hide_nothing() {
    check(
        ArgumentOrder::LeftToRight,
        "g(b.create<AddOp>(), b.create<AddOp>(add));\ng(b.create<AddOp>(), make(b, 1));",
        "auto addValue = b.create<AddOp>();
auto addValue2 = b.create<AddOp>(add);
g(addValue, addValue2);
auto addValue3 = b.create<AddOp>();
auto operand = make(b, 1);
g(addValue3, operand);",
    );
    assert_eq!(
        fixed("void f(IRBuilder<> &B) { g(B.CreateFMul(), B.CreateNot()); }"),
        "void f(IRBuilder<> &B) { auto Fmul = B.CreateFMul(); auto Not = B.CreateNot(); g(Fmul, Not); }"
    );
}

#[test]
fn a_body_without_braces_gets_them() {
    check(
        ArgumentOrder::LeftToRight,
        "  if (x) // why\n    return g(b.create<MulOp>(), b.create<AddOp>()); // how\n  else g(b.create<SubOp>(), b.create<DivOp>());",
        "  if (x) { // why
    auto mul = b.create<MulOp>();
    auto add = b.create<AddOp>();
    return g(mul, add); // how
  }
  else { auto sub = b.create<SubOp>(); auto div = b.create<DivOp>(); g(sub, div); }",
    );
    check(
        ArgumentOrder::LeftToRight,
        "switch (x) { case 1: g(b.create<MulOp>(), b.create<AddOp>()); break; default: break; }",
        "switch (x) { case 1: { auto mul = b.create<MulOp>(); auto add = b.create<AddOp>(); g(mul, add); } break; default: break; }",
    );
}

#[test]
fn new_lines_end_as_their_neighbours_do() {
    assert_eq!(
        fixed("void f(OpBuilder &b) {\r\n\tg(b.create<MulOp>(), b.create<AddOp>());\r\n}\n"),
        "void f(OpBuilder &b) {\r\n\tauto mul = b.create<MulOp>();\r\n\tauto add = b.create<AddOp>();\r\n\tg(mul, add);\r\n}\n"
    );
}

#[test]
fn an_uncertain_rewrite_is_refused() {
    for (body, expected) in [
        ("if (CALL) {}", Refusal::InCondition),
        (
            "if (x) {} else if (Value v = CALL) {}",
            Refusal::InCondition,
        ),
        ("switch (CALL) {}", Refusal::InCondition),
        ("while (CALL) {}", Refusal::InLoopHeader),
        ("do {} while (CALL);", Refusal::InLoopHeader),
        ("for (auto v = CALL; v;) {}", Refusal::InLoopHeader),
        ("for (;; CALL) {}", Refusal::InLoopHeader),
        ("for (Value v : CALL) {}", Refusal::InLoopHeader),
        ("return x && CALL;", Refusal::InShortCircuit),
        ("return x ? CALL : y;", Refusal::InShortCircuit),
        ("g(x ? CALL : y, make(b, 2));", Refusal::InShortCircuit),
        (
            "g(x ? h(make(b, 1)) : y, make(b, 2));",
            Refusal::InShortCircuit,
        ),
        (
            "for (;;)\n#ifdef A\nh();\n#else\nCALL;\n#endif",
            Refusal::NotUnderstood,
        ),
        ("// NOLINTNEXTLINE\nCALL;", Refusal::Annotated),
        (
            "g(named(b), named(b));",
            Refusal::WouldDangle("named".into()),
        ),
        (
            "auto at = [&]() -> Value & { return x = make(b, 1); }; g(at(), at());",
            Refusal::WouldDangle("at".into()),
        ),
        (
            "auto own = [&] { return std::make_unique<A>(make(b, 1)); }; g(own(), own());",
            Refusal::NeedsTemporary("own".into()),
        ),
        (
            "g(indent(), make(b, 1), make(b, 2));",
            Refusal::SideEffect("indent()".into()),
        ),
        (
            "g(std::move(n), make(b, n), make(b, 2));",
            Refusal::SideEffect("std::move(n)".into()),
        ),
        (
            "g(depth, fresh(), fresh());",
            Refusal::SideEffect("depth".into()),
        ),
        (
            "os << 1 << g(shown(b), shown(b));",
            Refusal::SideEffect("os << 1".into()),
        ),
        ("static Value v = CALL;", Refusal::OutsideStatement),
        ("auto lambda = [v = CALL] {};", Refusal::OutsideStatement),
        ("Value u = x, v = CALL;", Refusal::AfterAnotherDeclarator),
        ("g(make(b, all)...);", Refusal::InPack),
        (
            "g(make(b, 1),\n#if A\n1,\n#endif\nmake(b, 2));",
            Refusal::NotUnderstood,
        ),
        ("FOR_EACH(x)\n CALL;", Refusal::NotUnderstood),
        ("TRY_OR_RETURN(CALL);", Refusal::NotUnderstood),
        ("assert(CALL);", Refusal::NotUnderstood),
        ("g(view(b), view(b));", Refusal::WouldDangle("view".into())),
        ("g(kept(b), kept(b));", Refusal::WouldDangle("kept".into())),
        (
            "g(owned(b), owned(b));",
            Refusal::NeedsTemporary("owned".into()),
        ),
        (
            "consume(make(b, 1), make(b, 2));",
            Refusal::NeedsTemporary("make".into()),
        ),
        (
            "g(stack.pop_back_val(), make(b, 1), make(b, 2));",
            Refusal::SideEffect("stack.pop_back_val()".into()),
        ),
        (
            "return {advance(), CALL};",
            Refusal::SideEffect("advance()".into()),
        ),
        ("n = 1, CALL;", Refusal::SideEffect("n = 1".into())),
    ] {
        let body = body.replace("CALL", "g(make(b, 1), make(b, 2))");
        assert_eq!(refusal(&function(&body)), expected, "{body}");
    }
}
