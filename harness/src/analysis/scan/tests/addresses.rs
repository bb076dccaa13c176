use super::{check, hazards};
use crate::model::hazard::{Action, Detail, Level};

fn level_for(container: &str) -> Option<Level> {
    let code = format!(
        "enum class CellType {{ A }}; struct Ref {{ Value value; int field; }}; struct Point {{ int x, y; }};
         template <typename T> void f(OpBuilder &b, {container} &all) {{ for (auto x : all) b.create<AOp>(x); }}"
    );
    hazards(&code).first().map(|hazard| hazard.level)
}

#[test]
fn the_key_and_the_container_decide_the_level() {
    for container in [
        "DenseSet<Value>",
        "llvm::DenseMap<Operation *, int>",
        "SmallPtrSetImpl<Block *>",
        "SmallDenseSet<Type, 4>",
        "DenseSet<StringAttr>",
        "DenseSet<func::FuncOp>",
        "DenseSet<LoopLikeOpInterface>",
        "SmallSet<Block *, 4>",
        "DenseSet<std::pair<int, Value>>",
        "DenseSet<Ref>",
        "std::set<Node *>",
        "std::map<const Node *, int>",
        "std::unordered_map<T *, int>",
        "absl::flat_hash_set<Node *>",
        "Liveness::ValueSetT",
    ] {
        assert_eq!(level_for(container), Some(Level::Likely), "{container}");
    }
    for container in [
        "DenseSet<unsigned>",
        "DenseMap<StringRef, Value>",
        "llvm::StringMap<Value>",
        "std::unordered_set<std::string>",
        "DenseSet<CellType>",
        "DenseSet<Point>",
        "DenseSet<T>",
        "DenseSet<Operation *, ByContents>",
    ] {
        assert_eq!(level_for(container), Some(Level::Possible), "{container}");
    }
    for container in [
        "SetVector<Value>",
        "llvm::MapVector<Value, int>",
        "SmallVector<Operation *>",
        "std::set<int>",
        "std::map<std::string, Value>",
        "std::set<Node *, ByName>",
        "SmallSet<unsigned, 4>",
        "Unknown<Value>",
    ] {
        assert_eq!(level_for(container), None, "{container}");
    }
}

#[test]
fn a_container_is_found_wherever_it_is_declared() {
    check(
        r#"
#include "State.h"
void Pass::run(State &state, State *pointer, std::unique_ptr<State> owned, Liveness &liveness) {
  for (Value v : inherited) b.create<AOp>(v); // likely
  for (Value v : state.values) b.create<AOp>(v); // likely
  for (Value v : pointer->getValues()) b.create<AOp>(v); // likely
  for (Value v : owned->range()) b.create<AOp>(v); // likely
  for (Value v : state) b.create<AOp>(v); // likely
  for (Value v : collect(op)) b.create<AOp>(v); // likely
  auto &copy = state.byBlock[block];
  for (Value v : copy) b.create<AOp>(v); // likely
  for (auto &[block, inner] : state.inOrder)
    for (Value v : inner) b.create<AOp>(v); // likely
  for (Value v : state.byBlock.find(block)->second) b.create<AOp>(v); // likely
  SetOf<Operation *> ops;
  for (auto *op : ops) b.clone(*op); // likely
  for (Value v : liveness.getLiveIn(block)) b.create<AOp>(v); // likely
  {
    SetVector<Value> inherited;
    for (Value v : inherited) b.create<AOp>(v);
  }
  XLS_ASSIGN_OR_RETURN(DenseMap<Value, int> assigned, compute());
  for (auto entry : assigned) b.create<AOp>(entry); // likely
  struct Derived : DenseSet<Value> {} derived;
  for (Value v : derived) b.create<AOp>(v); // likely
  for (Value v : Unincluded().guarded) b.create<AOp>(v); // likely
  Ordered other;
  for (Value v : other.values) b.create<AOp>(v);
}
// FILE include/State.h
using ValueSet = llvm::DenseSet<Value>;
template <typename T> using SetOf = SmallPtrSet<T, 8>;
struct Ordered { SetVector<Value> values; };
struct State {
  typedef ValueSet Values;
  Values values;
  DenseMap<Block *, Values> byBlock;
  MapVector<Block *, Values> inOrder;
  const Values &getValues() const { return values; }
  auto range() { return llvm::make_range(values.begin(), values.end()); }
  Values::iterator begin() { return values.begin(); }
};
struct Base { ValueSet inherited; };
struct Pass : Base { OpBuilder b; };
ValueSet collect(Operation *op);
// FILE include/Other.h
struct Unincluded { DenseSet<Value> guarded ABSL_GUARDED_BY(mutex); };
"#,
    );
}

#[test]
fn every_way_to_walk_counts() {
    check(
        r#"
void f(OpBuilder &b, DenseSet<Value> &set, DenseMap<Value, int> &map, raw_ostream &os, SmallVector<Value> &out) {
  auto emit = [&](Value v) { b.create<AOp>(v); };
  for (auto it = set.begin(), end = set.end(); it != end; ++it) b.create<AOp>(*it); // likely
  auto walker = map.begin(); // likely
  while (walker != map.end()) { b.create<AOp>(walker->first); ++walker; }
  llvm::for_each(set, [&](Value v) { b.create<AOp>(v); }); // likely
  std::for_each(set.begin(), set.end(), emit); // likely
  for (auto [i, v] : llvm::enumerate(llvm::make_first_range(map))) emit(v); // likely
  llvm::interleaveComma(set, os); // likely
  op->emitError("twice: ") << set; // likely
  for (auto [i, v] : llvm::enumerate(set)) map[v] = i; // likely
  auto note = [&](Value v) { diagnostic.attachNote(v.getLoc()); };
  for (Value v : set) note(v); // likely
  out.append(set.begin(), set.end()); // likely
  for (auto it = std::begin(set); it != std::end(set); ++it) emit(*it); // likely
  for (Value v : map | std::views::keys) emit(v); // likely
  os << llvm::interleaved(set); // likely
  llvm::append_range(out, set); // likely
  llvm::copy(set, std::back_inserter(out)); // likely
  b.create<ReturnOp>(llvm::to_vector(set)); // likely
  while (!set.empty()) { Value v = *set.begin(); set.erase(v); emit(v); } // likely
}
"#,
    );
}

#[test]
fn each_consequence_is_named() {
    for (body, expected) in [
        ("b.create<AOp>(op);", Action::Creates),
        (
            "b.setInsertionPoint(op); b.create<AOp>(op);",
            Action::Creates,
        ),
        ("op->moveBefore(end);", Action::Moves),
        ("op->erase();", Action::Erases),
        ("if (op->use_empty()) rewriter.eraseOp(op);", Action::Erases),
        ("os << op->getName();", Action::Prints),
        ("op->print(os);", Action::Prints),
        ("emitOperation(op);", Action::Prints),
        ("op->emitRemark() << 1;", Action::Reports),
        ("ids[op] = next++;", Action::Numbers),
        ("ids[op] = next; next += 4;", Action::Numbers),
        ("ids[op] = ids.size();", Action::Numbers),
        ("out.push_back(op);", Action::Appends),
        ("ordered.insert(op);", Action::Appends),
        ("byStage[op->stage].push_back(op);", Action::Appends),
        ("text += name(op);", Action::Appends),
        ("if (fits(op)) return op;", Action::TakesFirst),
        ("if (fits(op)) { end = op; break; }", Action::TakesFirst),
        ("if (fits(op)) end = op;", Action::KeepsLast),
    ] {
        let found = hazards(&format!(
            "Operation *f(DenseSet<Operation *> &ops, OpBuilder &b, raw_ostream &os, std::vector<Operation *> &out,
                          SetVector<Operation *> &ordered, std::string &text, Lists &byStage, Operation *end, unsigned next) {{
               for (Operation *op : ops) {{ {body} }}
             }}"
        ));
        let [hazard] = &found[..] else {
            panic!("{found:?} for {body}")
        };
        let Detail::Iteration {
            container,
            consequence,
        } = &hazard.detail
        else {
            panic!("{body}")
        };
        assert_eq!(
            (consequence.action, hazard.level),
            (expected, Level::Likely),
            "{body}"
        );
        assert_eq!(
            container.declared.as_ref().unwrap().to_string(),
            "main.cpp:1"
        );
    }
}

#[test]
fn an_order_that_cannot_show_is_harmless() {
    check(
        r#"
bool f(DenseSet<Operation *> &ops, DenseMap<Value, int> &sizes, DenseSet<Operation *> &seen, raw_ostream &os) {
  int count = 0, most = 0;
  for (Operation *op : ops) { ++count; count += op->getNumResults(); }
  for (auto &[value, size] : sizes) most = std::max(most, size);
  for (Operation *op : ops) seen.insert(op);
  seen.insert(ops.begin(), ops.end());
  DenseSet<Operation *> copy(ops.begin(), ops.end());
  for (Operation *op : ops) if (isa<AOp>(op)) return false;
  if (llvm::any_of(ops, isDead) || std::count_if(ops.begin(), ops.end(), isDead)) return true;
  for (Operation *op : ops) LLVM_DEBUG(llvm::dbgs() << *op);
  for (Operation *op : ops) { SmallVector<Value> own; own.push_back(op->getResult(0)); count += own.size(); }
  SmallVector<Operation *> sorted;
  for (Operation *op : ops) sorted.push_back(op);
  llvm::sort(sorted, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *op : sorted) os << *op;
  auto counted = llvm::to_vector(ops);
  return counted.size() > 2;
}
"#,
    );
}

#[test]
fn a_doubtful_consequence_is_only_possible() {
    check(
        r#"
static void lower(FuncOp function) { OpBuilder b(function.getBody()); b.create<AOp>(); }
static void declare(FuncOp function, ModuleOp module) { OpBuilder b(module.getBody()); b.create<AOp>(function); }
static void convert(OpBuilder &b, Operation *op, IRMapping &values) { b.setInsertionPoint(op); b.clone(*op, values); }
void all(OpBuilder &b, DenseSet<Operation *> &ops, IRMapping &values) { for (auto *op : ops) convert(b, op, values); } // likely
FuncOp f(DenseSet<FuncOp> &functions, ModuleOp module, StringRef name) {
  for (FuncOp function : functions) lower(function); // possible
  for (FuncOp function : functions) declare(function, module); // likely
  for (FuncOp function : functions) function.erase(); // possible
  for (FuncOp function : functions) unseen(function); // possible
  for (FuncOp function : functions) if (function.getName() == name) return function; // possible
  for (FuncOp function : functions) if (bad(function)) { function.emitError(); return {}; } // likely
  for (FuncOp function : functions) if (failed(step(function))) { function.emitError(); return {}; } // possible
}
void dump(DenseSet<Value> &values) { for (Value value : values) llvm::errs() << value; } // possible
void dump_module(std::ostream &out, std::set<Cell *> &cells) { for (auto *cell : cells) out << cell->name; } // likely
"#,
    );
}

#[test]
fn a_sequence_is_followed_until_it_is_sorted() {
    check(
        r#"
static void fillSorted(DenseSet<Value> &set, SmallVectorImpl<Value> &out) { for (Value v : set) out.push_back(v); }
static void fill(DenseSet<Value> &set, SmallVectorImpl<Value> &out) { for (Value v : set) out.push_back(v); } // likely
SmallVector<Value> listed(DenseSet<Value> &set) { return {set.begin(), set.end()}; } // likely
void canonicalize(SmallVectorImpl<Value> &all) { llvm::sort(all, byPosition); }
void f(OpBuilder &b, DenseSet<Value> &set, DenseMap<Value, int> &numbers) {
  SmallVector<Value> first, second;
  fillSorted(set, first);
  llvm::sort(first, byPosition);
  fill(set, second);
  b.create<AOp>(first, second);
  auto tied = llvm::to_vector(set); // likely
  llvm::stable_sort(tied, [](Value a, Value c) { return a.getNumUses() < c.getNumUses(); });
  b.create<AOp>(tied);
  auto early = llvm::to_vector(set); // likely
  for (Value v : early) b.create<AOp>(v);
  llvm::sort(early, byPosition);
  auto helped = llvm::to_vector(set);
  canonicalize(helped);
  b.create<AOp>(helped);
  auto ranked = llvm::to_vector(numbers);
  llvm::stable_sort(ranked, llvm::less_second());
  b.create<AOp>(ranked);
  std::deque<Value> worklist(set.begin(), set.end()); // likely
  while (!worklist.empty()) { b.create<AOp>(worklist.front()); worklist.pop_front(); }
}
"#,
    );
}
