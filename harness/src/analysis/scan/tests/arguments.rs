use super::{check, hazards};

#[test]
fn each_builder_is_known() {
    check(
        r#"
void f(OpBuilder &b, PatternRewriter &rewriter, llvm::IRBuilder<> &IRB, MachineIRBuilder &MIB, Location loc) {
  b.create<AddOp>(loc, b.create<ConstOp>(loc, 1), b.create<ConstOp>(loc, 2)); // likely
  AddOp::create(b, loc, arith::ConstOp::create(b, loc, 1), ConstOp::create(b, loc, 2).getResult()); // likely
  rewriter.replaceOpWithNewOp<AddOp>(op, rewriter.createOrFold<DimOp>(loc), rewriter.clone(*op)); // likely
  IRB.CreateAdd(IRB.CreateMul(x, y), IRB.CreateNot(y)); // likely
  MIB.buildAdd(type, MIB.buildConstant(type, 1), MIB.buildConstant(type, 2)); // likely
  g(getValueOrCreateConstantIndexOp(b, loc, x), descriptor.size(b, loc, 0)); // likely
}
void owned(std::unique_ptr<IRBuilder<>> B) { g(B->CreateLoad(x), B->CreateLoad(y)); } // likely
void folded(IRBuilder<> &B, bool AllIsConst) { if (AllIsConst) B.CreateOr(B.CreateNot(x), B.CreateNot(y)); } // possible
void placed(Block *block) { auto at = OpBuilder::atBlockEnd(block); g(AOp::create(at), BOp::create(at)); } // likely
void detached(LLVMContext &Ctx) { IRBuilder<> B(Ctx); B.CreateOr(B.CreateNot(x), B.CreateNot(y)); } // possible
static auto maker(OpBuilder *b) { return [=](int n) { return b->create<ConstOp>(n); }; }
void made(OpBuilder &b) { auto constant = maker(&b); g(constant(1), constant(2)); } // likely
void grown(Block *block) { g(block->addArgument(t, loc), block->addArgument(u, loc)); } // likely
typedef llvm::IRBuilder<Folder> BaseTy;
class Emitting : public BaseTy {};
void derived(Emitting &E) { E.CreateAdd(E.CreateNot(x), E.CreateNot(y)); } // likely
template <typename B, typename OpTy> void generic(B &builder, Location loc) {
  g(builder.template create<OpTy>(loc), builder.template create<OpTy>(loc)); // likely
}
"#,
    );
}

#[test]
fn types_attributes_and_ordered_code_are_harmless() {
    check(
        r#"
void f(OpBuilder &b, IRBuilder<> &IRB, DIBuilder &debug, Location loc) {
  b.create<AddOp>(loc, b.getI32Type(), b.getIndexAttr(1), StringAttr::get(context, "a"), b.create<ConstOp>(loc));
  b.create<AddOp>(loc, ValueRange{b.create<ConstOp>(loc), b.create<ConstOp>(loc)});
  Pair pair{b.create<ConstOp>(loc), b.create<ConstOp>(loc)};
  IRB.CreateAdd(IRB.getInt32(1), IRB.CreateNot(y));
  g(debug.createFile("a"), debug.createFile("b"));
  g(FuncOp::create(loc, "a"), FuncOp::create(loc, "b"));
  g(convertType(b, x), makeOffsetAttr(b, loc), b.create<ConstOp>(loc));
  b.create<IfOp>(loc, b.create<ConstOp>(loc), [&] { b.create<YieldOp>(loc); }, [&] { b.create<YieldOp>(loc); });
  os << b.create<ConstOp>(loc) << b.create<ConstOp>(loc);
  bool both = b.create<ConstOp>(loc) && b.create<ConstOp>(loc);
  Value either = flag ? b.create<ConstOp>(loc) : b.create<ConstOp>(loc);
  values[b.create<ConstOp>(loc)] = b.create<ConstOp>(loc);
  b.create<ConstOp>(loc).replaceAllUsesWith(b.create<ConstOp>(loc));
  using T = decltype(g(b.create<ConstOp>(loc), b.create<ConstOp>(loc)));
  // g(b.create<ConstOp>(loc), b.create<ConstOp>(loc));
  puts("g(b.create<ConstOp>(loc), b.create<ConstOp>(loc))");
}
"#,
    );
}

#[test]
fn every_form_of_call_counts() {
    check(
        r#"
struct Pair {
  Pair(OpBuilder &b) : values(b.create<AOp>(), b.create<BOp>()) {} // likely
};
struct Expr { Value value; };
Expr operator+(Expr a, Expr c) { return {builder.create<AddOp>(a.value, c.value)}; }
Expr operator*(Expr a, Expr c) { return {builder.create<MulOp>(a.value, c.value)}; }
Value zero(OpBuilder &b) { return b.create<AOp>(); }
template <typename... T> void f(OpBuilder &b, Expr x, Expr y, T... all) {
  std::pair<Value, Value> pair(zero(b), zero(b)); // likely
  auto *made = new Pair(zero(b), zero(b)); // likely
  g({zero(b)}, {zero(b)}); // likely
  g(flag ? zero(b) : Value(), zero(b)); // likely
  g(llvm::map_to_vector(xs, [&](Value) { return zero(b); }), zero(b)); // likely
  bool same = zero(b) == zero(b); // likely
  Expr sum = x * y + y * x; // likely
  g(b.create<AOp>(all)...); // likely
}
"#,
    );
}

#[test]
fn helpers_are_followed_into_other_files() {
    check(
        r#"
#include "util/Helpers.h"
#define ONE(x) builder.create<ConstOp>(loc, x)
#define TWO(x) ONE(2 * x)
#define HELPED(x) util::constant(builder, x)
static Value shadowed(Value value) { return value; }
void Lowering::run(OpBuilder &builder, Emitter *emitter, function_ref<Value(int)> createLeaf) {
  auto leaf = [&](int n) { return builder.create<ConstOp>(loc, n); };
  auto twice = [&](int n) { return leaf(2 * n); };
  g(twice(1), leaf(2)); // likely
  g(util::constant(builder, 1), util::constant(builder, 2.0)); // likely
  g(emitter->zero(), emitter->zero()); // likely
  g(inherited(), this->inherited()); // likely
  g(ONE(1), TWO(2)); // likely
  g(HELPED(1), HELPED(2)); // likely
  g(createLeaf(1), createLeaf(2)); // likely
  g(shadowed(x), shadowed(y));
  g(util::width(builder), util::width(builder));
  g(util::constant(1), util::constant(2));
  g(emitter->declaration("f"), leaf(1)); // possible
}
// FILE include/util/Helpers.h
namespace util {
Value constant(OpBuilder &b, int n);
Value constant(OpBuilder &b, double n);
int constant(int n);
inline int width(OpBuilder &b) { return b.getI32Type().getWidth(); }
}
struct Emitter { Value zero(); FuncOp declaration(StringRef name); OpBuilder b; };
struct Base { Value inherited() { return b.create<ConstOp>(); } OpBuilder b; };
struct Lowering : Base { void run(OpBuilder &, Emitter *, function_ref<Value(int)>); };
// FILE lib/Helpers.cpp
#include "util/Helpers.h"
Value util::constant(OpBuilder &b, int n) { return b.create<ConstOp>(n); }
Value util::constant(OpBuilder &b, double n) { return constant(b, int(n)); }
int util::constant(int n) { return n; }
Value Emitter::zero() { return util::constant(b, 0); }
FuncOp Emitter::declaration(StringRef name) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(module.getBody());
  return b.create<FuncOp>(name);
}
// FILE lib/Other.cpp
static Value shadowed(Value value) { return builder.create<ConstOp>(); }
"#,
    );
}

#[test]
fn fresh_names_count_if_they_share_a_counter() {
    check(
        r#"
struct Emitter {
  std::string fresh() { return "v" + std::to_string(next++); }
  std::string label() { ++labels; return "L" + std::to_string(labels); }
  std::string named(StringRef hint) { return hint.str() + fresh(); }
  int count(int n) { int total = 0; while (n--) sum(total++); return total; }
  int noted(int n) { ++calls; return n; }
  std::string later() { std::string name = "t" + std::to_string(labels); labels += 1; return name; }
  void emit(Emitter &other, Emitter &third) {
    g(later(), later()); // likely
    g(other.fresh(), third.fresh());
    g(fresh(), named("a")); // likely
    g(label(), label()); // likely
    std::string sum = fresh() + " = " + fresh(); // likely
    g(next++, next++); // likely
    module->addCell(NEW_ID, module->addWire(NEW_ID)); // likely
    g(fresh(), label());
    g(count(1), count(2));
    g(noted(1), noted(2));
    os << fresh() << fresh();
  }
  unsigned next, labels, calls;
};
"#,
    );
}

#[test]
fn recursion_ends_and_the_lines_span_the_call() {
    let found = hazards(
        r#"
Value ping(OpBuilder &b, int n) { return pong(b, n); }
Value pong(OpBuilder &b, int n) {
  if (!n) return b.create<LeafOp>();
  return b.create<AddOp>(
      ping(b, n - 1),
      pong(b, n - 1));
}
"#,
    );
    let lines: Vec<_> = found
        .iter()
        .map(|hazard| (hazard.line, hazard.end_line))
        .collect();
    assert_eq!(lines, [(5, 7)]);
}

#[test]
fn a_builder_and_a_location_are_known_by_their_types() {
    check(
        r#"
void f(OpBuilder &given, Location l, Level &level) {
  auto lb = ImplicitLocOpBuilder(l, given);
  AOp::create(lb, BOp::create(lb), COp::create(lb)); // likely
  g(level.peek(given, l, 0), level.peek(given, l, 1)); // likely
}
"#,
    );
}

#[test]
fn an_operand_that_folds_or_only_looks_up_is_no_hazard() {
    check(
        r#"
struct Table { unsigned next; unsigned idOf(Value v) { return next++; } Value lookup(Value v) { return all[idOf(v)]; } };
void f(IRBuilder<> &B, Value *x, Function &F, Type *type, Table &table, Value a, Value b) {
  B.CreateMul(B.CreateZExt(x, type), B.CreateNot(B.CreateZExt(ConstantInt::get(type, 1), type))); // possible
  B.CreateICmpEQ(B.CreateLoad(type, x), B.CreatePtrToInt(&F, type)); // possible
  B.CreateMul(B.CreateZExt(x, type), B.CreateLoad(type, &F)); // likely
  g(table.lookup(a), table.lookup(b));
  g(table.idOf(a), table.idOf(b)); // likely
}
"#,
    );
}
