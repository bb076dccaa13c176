//! Where the order of a loop goes, beyond the plain cases of `addresses`.

use super::check;

#[test]
fn a_member_is_judged_by_what_the_project_does_with_it() {
    check(
        r#"
struct Table {
  std::vector<Type> printed, sorted, searched;
  DenseMap<Block *, SmallVector<Value>> groups;
  void note(Type type) { printed.push_back(type); }
  void cache(Type type) { searched.push_back(type); }
  bool has(Type type) { return llvm::is_contained(searched, type); }
  void write(raw_ostream &os) {
    llvm::sort(sorted, byName);
    for (Type type : sorted) os << type;
    for (Type type : printed) os << type;
    for (Value value : groups.lookup(entry)) os << value;
  }
};
void f(Table &table, DenseSet<Type> &types, DenseSet<Value> &values) {
  for (Type type : types) table.printed.push_back(type); // likely
  for (Type type : types) table.note(type); // likely
  for (Type type : types) table.sorted.push_back(type); // possible
  for (Type type : types) table.searched.push_back(type); // possible
  for (Type type : types) table.cache(type); // possible
  for (Value value : values) { Block *home = homeOf(value); table.groups[home].push_back(value); } // likely
  for (Type type : types) { Table own; own.note(type); }
}
"#,
    );
}

#[test]
fn a_local_table_or_reference_is_followed() {
    check(
        r#"
static void measure(Value value, SmallVector<int> *sizes = nullptr) { if (sizes) sizes->push_back(width(value)); }
void f(OpBuilder &b, DenseSet<Value> &set, Record &stream, bool sorted) {
  DenseMap<Block *, SmallVector<Value>> used, counted;
  for (Value v : set) used[v.getParentBlock()].push_back(v); // likely
  for (Value v : set) counted[v.getParentBlock()].push_back(v);
  auto found = used.find(entry);
  b.create<AOp>(found->second);
  for (auto &[block, values] : counted) total += values.size();
  SmallVector<Value> listed;
  auto &alias = listed;
  for (Value v : set) alias.push_back(v); // likely
  b.create<AOp>(listed);
  SmallVector<Value> numbered(set.size());
  for (auto [i, v] : llvm::enumerate(set)) numbered[i] = v; // likely
  b.create<AOp>(numbered);
  SmallVector<Value> moved;
  llvm::move(set, std::back_inserter(moved)); // likely
  b.create<AOp>(moved);
  SmallVector<Value> given(set.begin(), set.end()); // likely
  Layout layout(given);
  SmallVector<Value> unused(set.begin(), set.end()); // possible
  SmallVector<int> record;
  for (Value v : set) { record.clear(); record.push_back(id(v)); stream.EmitRecord(record); } // likely
  for (Value v : set) measure(v);
}
"#,
    );
}

#[test]
fn a_sort_hides_the_order_only_if_it_is_total_and_always_runs() {
    check(
        r#"
void f(OpBuilder &b, DenseSet<Operation *> &ops, DominanceInfo &tree, bool wanted) {
  auto partial = llvm::to_vector(ops); // likely
  llvm::stable_sort(partial, [&](Operation *x, Operation *y) { return tree.dominates(x, y); });
  b.create<AOp>(partial);
  auto optional = llvm::to_vector(ops); // likely
  if (wanted) llvm::sort(optional, byPosition);
  b.create<AOp>(optional);
  auto needed = llvm::to_vector(ops);
  if (needed.size() > 1) llvm::sort(needed, byPosition);
  b.create<AOp>(needed);
  SmallVector<Operation *> inserted;
  for (Operation *op : ops) inserted.insert(llvm::lower_bound(inserted, op, byPosition), op);
  b.create<AOp>(inserted);
}
"#,
    );
}

#[test]
fn new_ir_shows_if_two_elements_can_have_one_place() {
    check(
        r#"
static void inside(FuncOp function) { function.walk([&](AOp op) { OpBuilder b(op); b.create<BOp>(); }); }
static void third(Value value, ModuleOp top) { OpBuilder b(top); b.create<GlobalOp>(value); }
static void second(Value value, ModuleOp top) { third(value, top); }
static void first(Value value, ModuleOp top) { second(value, top); }
static void named(Instruction *at) { new LoadInst(type, from, "reload", at); }
static void unnamed(Instruction *at) { new LoadInst(type, from, "", at); }
static void copy(MachineInstr *at) { at->setReg(MRI.createVirtualRegister(kind)); }
void f(IRBuilder<> &B, DenseSet<FuncOp> &functions, DenseSet<Value> &values, DenseSet<Use *> &uses, ModuleOp top,
       DenseSet<std::pair<Instruction *, int>> &operands, DenseMap<Operation *, Operation *> &users,
       DenseSet<Instruction *> &all, DenseSet<MachineInstr *> &machine, SSAUpdater &updater, SelectionDAG &DAG) {
  for (FuncOp function : functions) inside(function); // possible
  for (Value value : values) first(value, top); // likely
  for (Use *use : uses) { B.SetInsertPoint(use->getUser()); B.CreateNot(use->get()); } // likely
  for (auto [user, position] : operands) { B.SetInsertPoint(user); B.CreateNot(position); } // likely
  for (auto [op, user] : users) op->moveBefore(user); // likely
  for (auto [op, user] : users) user->moveBefore(op); // possible
  for (Instruction *one : all) { B.SetInsertPoint(plan.recipeFor(one)); B.CreateNot(one); } // possible
  for (Instruction *one : all) named(one); // likely
  for (Instruction *one : all) unnamed(one); // possible
  for (Instruction *one : all) new StoreInst(one, slot, false, layout.getAlign()); // possible
  for (MachineInstr *one : machine) copy(one); // likely
  for (Use *use : uses) updater.RewriteUse(*use); // likely
  for (Value value : values) DAG.getNode(kind, value); // likely
}
"#,
    );
}

#[test]
fn a_loop_that_picks_or_groups_shows_its_order() {
    check(
        r#"
Port *find(DenseSet<Port *> &ports, Value wanted) { for (Port *port : ports) if (port->value() == wanted) return port; } // possible
Port *like(DenseSet<Port *> &ports, Type wanted) { for (Port *port : ports) if (port->type() == wanted) return port; } // likely
void f(OpBuilder &b, DenseSet<Operation *> &ops, std::set<FunctionOpInterface> &functions, Operation *given) {
  for (Operation *op : ops) if (fits(op)) { node.setOwner(op); break; } // likely
  for (Operation *op : ops) if (op == given) b.create<AOp>(op); // possible
  for (Operation *op : ops) if (op != given) b.create<AOp>(op); // likely
  for (auto function : llvm::reverse(functions)) analyze(function); // likely
  if (llvm::count_if(ops, isUnsafe) == 1) use(*llvm::find_if(ops, isUnsafe)); // possible
  DenseSet<Operation *> merged;
  for (Operation *op : ops) { // likely
    if (merged.contains(op)) continue;
    Operation *next = op->getNextNode();
    merged.insert(next);
    OpBuilder own(next);
    own.create<AOp>();
  }
}
void g(DenseSet<Operation *> &ops, Block *block) {
  do { for (Operation *op : ops) if (op->use_empty()) op->erase(); } while (changed); // possible
  DenseSet<Operation *> stores;
  for (Operation &op : *block) if (isa<StoreOp>(op)) stores.insert(&op);
  for (Operation *store : stores) store->erase(); // possible
}
"#,
    );
}

#[test]
fn a_comparator_of_addresses_and_a_pairing_by_position_count() {
    check(
        r#"
struct ByAddress { bool operator()(Value a, Value b) const { return a.getAsOpaquePointer() < b.getAsOpaquePointer(); } };
struct ByName { bool operator()(Value a, Value b) const { return nameOf(a) < nameOf(b); } };
void f(OpBuilder &b, std::map<Value, int, ByAddress> &loose, std::map<Value, int, ByName> &named, DenseSet<Value> &set,
       function_ref<bool(Value)> visit) {
  for (auto [value, size] : loose) b.create<AOp>(value); // likely
  for (auto [value, size] : named) b.create<AOp>(value);
  for (auto [before, after] : llvm::zip_equal(results, set)) before.replaceAllUsesWith(after); // likely
  for (Value value : set) if (!visit(value)) return; // possible
}
"#,
    );
}

#[test]
fn output_for_the_compilers_own_developers_is_only_possible() {
    check(
        r#"
static bool reportUnused(Decl *unused) { Diag(unused->getLocation()) << unused; return true; }
void warn(DenseSet<Decl *> &all) { for (Decl *one : all) reportUnused(one); } // likely
void verifyTree(DenseSet<Node *> &nodes) { for (Node *node : nodes) errs() << node; } // possible
void Usage::print(raw_ostream &os, const Module *) const { for (Value v : static_cast<DenseSet<Value>>(all)) os << v; } // possible
void solve(DenseSet<Value> &values) {
  auto printAll = [&](raw_ostream &os) { for (Value v : values) os << v; }; // possible
  LLVM_DEBUG(printAll(dbgs()));
  (void)printAll;
}
// FILE Aliases.cpp
#include "mlir/Analysis/DataFlow/SparseAnalysis.h"
struct Aliases { DenseSet<Value> all; void print(raw_ostream &os) const { llvm::interleaveComma(all, os); } }; // possible
// FILE Report.cpp
struct Report { DenseSet<Value> all; void print(raw_ostream &os) const { llvm::interleaveComma(all, os); } }; // likely
"#,
    );
}
