use super::{fixed, refusal};
use crate::model::hazard::Refusal;

#[test]
fn a_set_gets_its_header_and_its_methods() {
    let before = r#"#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Debug.h"
#include <vector>
void f(OpBuilder &b, Value x) {
  SmallPtrSet<Value, 4> set;
  if (set.insert(x).second && set.find(x) == set.end()) set.erase(x);
  LLVM_DEBUG(dbgs() << "set " << set.size());
  for (Value &v : set) b.create<AOp>(v);
}"#;
    let after = r#"#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Debug.h"
#include <vector>
void f(OpBuilder &b, Value x) {
  llvm::SmallSetVector<Value, 4> set;
  if (set.insert(x) && !set.contains(x)) set.remove(x);
  LLVM_DEBUG(dbgs() << "set " << set.size());
  for (Value v : set) b.create<AOp>(v);
}"#;
    assert_eq!(fixed(before), after);
}

#[test]
fn a_map_gets_its_methods() {
    let before = "void f(OpBuilder &b, Value x) {
  DenseMap<Value, int> map;
  if (map.empty()) map.try_emplace(x, map.find(x)->getSecond());
  for (auto &entry : map) b.create<AOp>(entry.getFirst(), map[x]);
}";
    let after = "#include \"llvm/ADT/MapVector.h\"
void f(OpBuilder &b, Value x) {
  llvm::MapVector<Value, int> map;
  if (map.empty()) map.insert({x, map.find(x)->second});
  for (auto &entry : map) b.create<AOp>(entry.first, map[x]);
}";
    assert_eq!(fixed(before), after);
}

#[test]
fn every_declaration_that_it_flows_through_changes() {
    let project = |alias: &str, parameter: &str, local: &str, include: &str| {
        format!(
            r#"#include "Util.h"
{include}void f(OpBuilder &b, State &state) {{
  {local} mine;
  DenseSet<Value> unrelated;
  collect(mine);
  collect(state.get());
  for (Value v : mine) b.create<AOp>(v);
}}
// FILE Util.h
#ifndef UTIL_H
#define UTIL_H
#include "mlir/IR/Value.h"
{include}using Values = {alias};
struct State {{ Values values; Values &get() {{ return values; }} }};
void collect({parameter} &);
#endif
// FILE Util.cpp
#include "Util.h"
{include}void collect({parameter} &into) {{ into.insert(x); }}
"#
        )
    };
    let before = project(
        "SmallPtrSet<Value, 8>",
        "SmallPtrSetImpl<Value>",
        "SmallPtrSet<Value, 4>",
        "",
    );
    let ordered = "llvm::SetVector<Value>";
    assert_eq!(
        fixed(&before),
        project(
            ordered,
            ordered,
            ordered,
            "#include \"llvm/ADT/SetVector.h\"\n"
        )
    );
}

#[test]
fn a_use_without_an_equivalent_is_refused() {
    for (declaration, used, code) in [
        ("DenseSet<Value> all;", "unseen(all);", "unseen(all)"),
        ("DenseSet<Value> all;", "all.reserve(8);", "all.reserve(8)"),
        (
            "DenseSet<Value> all;",
            "auto it = all.insert(x).first;",
            "all.insert(x)",
        ),
        (
            "DenseSet<Value> all;",
            "auto position = all.begin(); all.erase(position);",
            "all.erase(position)",
        ),
        (
            "DenseSet<Value> all;",
            "for (Value v : make_early_inc_range(all)) all.erase(v);",
            "all.erase(v)",
        ),
        (
            "DenseSet<Value> all;",
            "DenseSet<Value>::iterator it; it = all.begin();",
            "all.begin()",
        ),
        (
            "DenseSet<Value> all;",
            "auto drop = [&](Value v) { all.erase(v); }; for (Value v : all) drop(v);",
            "drop(v)",
        ),
        (
            "DenseSet<Value> all;",
            "auto it = all.begin(); while (it != all.end()) all.erase(*it++);",
            "all.erase(*it++)",
        ),
        (
            "DenseMap<Value, int> all;",
            "auto it = all.find(x); all.erase(y); return it->second;",
            "all.erase(y)",
        ),
        (
            "std::map<Block *, int> all;",
            "for (auto &entry : all) all[next(entry)] = 1;",
            "all[next(entry)]",
        ),
        (
            "std::map<Block *, int> all;",
            "auto grow = [&](int &n) { all[y] = n; }; grow(all[x]);",
            "grow(all[x])",
        ),
        (
            "std::set<Block *> all;",
            "for (auto &block : all) kept(&block);",
            "&block",
        ),
        (
            "std::set<Block *> all;",
            "std::equal(all.begin(), all.end(), y);",
            "std::equal(all.begin(), all.end(), y)",
        ),
        (
            "DenseSet<Block *> all;",
            "const Block *key = x; all.count(key);",
            "all.count(key)",
        ),
        (
            "DenseMap<Value, int> all;",
            "unseen(1).getFirst();",
            "unseen(1).getFirst",
        ),
        (
            "DenseMap<Value, int> all;",
            "all.try_emplace(x, std::move(y));",
            "all.try_emplace(x, std::move(y))",
        ),
        (
            "DenseSet<Value> all;",
            "same(all == other);",
            "all == other",
        ),
        ("DenseSet<Value> all;", "LLVM_DEBUG(show(all));", "all"),
        (
            "DenseSet<FuncOp> all;",
            "name = all.begin()->getName();",
            "all.begin()",
        ),
        ("DenseSet<Value> all = {x, y};", "", "{x, y}"),
        ("DenseMap<Value, int> all;", "all.at(x);", "all.at(x)"),
        (
            "DenseMap<Value, Big> all;",
            "all.try_emplace(x, 4);",
            "all.try_emplace(x, 4)",
        ),
        (
            "std::map<Block *, int> all;",
            "int &kept = all[x]; all[y] = 1; ++kept;",
            "all[y]",
        ),
        ("auto &all = nested[0];", "", "nested[0]"),
    ] {
        let project = format!(
            "#include \"llvm/ADT/DenseMap.h\"
             void f(OpBuilder &b, std::vector<DenseSet<Value>> nested) {{
               {declaration} for (auto v : all) b.create<AOp>(v); {used}
             }}"
        );
        assert!(
            matches!(refusal(&project), Refusal::Use { code: found, .. } if found == code),
            "{used}: {:?}",
            refusal(&project)
        );
    }
}

/// A class that prints its `std::map`, inserts into it, and has this further method.
fn class_with(method: &str) -> String {
    format!(
        "#include \"llvm/ADT/DenseMap.h\"
         struct Cache {{
           std::map<Block *, Info> all; Info *last; std::vector<Info *> list;
           void emit() {{ for (auto entry : all) b.create<AOp>(entry.first); }}
           void grow() {{ all[y] = Info(); }}
           {method}
         }};"
    )
}

#[test]
fn a_reference_that_would_dangle_is_refused_however_it_is_handed_on() {
    for (method, code) in [
        ("Info &get() { return all[x]; }", "all[x]"),
        (
            "Info &get() { auto pair = all.insert({x, i}); return pair.first->second; }",
            "pair.first->second",
        ),
        (
            "Info &get() { auto [it, added] = all.insert({x, i}); return it->second; }",
            "it->second",
        ),
        (
            "Info &get() { Info &found = all[x]; return c ? found : other; }",
            "c ? found : other",
        ),
        (
            "Info &get() { for (auto &[key, info] : all) if (c) return info; }",
            "info",
        ),
        (
            "Info *get() { auto it = all.find(x); return c ? nullptr : &it->second; }",
            "c ? nullptr : &it->second",
        ),
        ("auto get() { return all.find(x); }", "all.find(x)"),
        (
            "Value &get() { return all[x].values.back(); }",
            "all[x].values.back()",
        ),
        (
            "ArrayRef<Value> get() { return all[x].values; }",
            "all[x].values",
        ),
        (
            "void f() { auto get = [&]() -> Info & { return all[x]; }; }",
            "all[x]",
        ),
        ("void f() { auto &info = all[x]; last = &info; }", "&info"),
        ("void f(Info *&out) { out = &all[x]; }", "&all[x]"),
        ("void f() { list[0] = &all[x]; }", "&all[x]"),
        (
            "void f() { auto it = all.find(x); kept.push_back(it); }",
            "it",
        ),
        (
            "void f() { for (auto &entry : all) list.push_back(&entry.second); }",
            "&entry.second",
        ),
        ("void f() { static Info &first = all[x]; }", "all[x]"),
        (
            "void f() { auto it = all.find(x); Info &info = it->second; grow(); use(info); }",
            "grow()",
        ),
        (
            "void f() { ArrayRef<Value> view = all[x].values; grow(); use(view[0]); }",
            "grow()",
        ),
        (
            "void f() { Info &info = all[x]; auto later = [&] { use(info); }; grow(); later(); }",
            "grow()",
        ),
        ("void f() { Updater updater(all[x], 1); grow(); }", "grow()"),
        (
            "void f() { Info *old = nullptr; while (c) { Info &info = all[x]; use(*old); old = &info; } }",
            "all[x]",
        ),
    ] {
        let found = refusal(&class_with(method));
        assert!(
            matches!(&found, Refusal::Use { code: found, .. } if found == code),
            "{method}: {found:?}"
        );
    }
}

#[test]
fn a_copy_or_a_reference_that_ends_in_time_is_no_obstacle() {
    for method in [
        "Info get() { auto pair = all.insert({x, i}); return pair.first->second; }",
        "bool add() { auto [it, added] = all.insert({x, i}); grow(); return added; }",
        "bool add() { bool added = all.insert({x, i}).second; grow(); return added; }",
        "bool has() { auto it = all.find(x); return it != all.end(); }",
        "void f() { Info copy = all[x]; grow(); use(copy); }",
        "void f() { while (c) { Info &info = all[x]; use(info); grow(); } }",
        "void f() { auto it = all.find(x); if (c) all.erase(it); }",
        "void f() { other.insert(all.begin(), all.end()); }",
        "void f() { Entries copies(all.begin(), all.end()); grow(); }",
    ] {
        let after = fixed(&class_with(method));
        assert!(
            after.contains("llvm::MapVector<Block *, Info> all"),
            "{after}"
        );
    }
}

#[test]
fn a_member_that_is_used_without_its_name_is_refused() {
    let class = "struct Job { DenseSet<Value> all; int n; void run() { for (Value v : all) b.create<AOp>(v); }";
    for rest in [
        "Job(const DenseSet<Value> &all) : all(all) {} };",
        "}; Job make(DenseSet<Value> given) { return {given, 1}; }",
        "}; void split(Job job) { auto &[set, n] = job; }",
    ] {
        assert!(
            matches!(refusal(&format!("{class} {rest}")), Refusal::Use { .. }),
            "{rest}"
        );
    }
}

#[test]
fn the_header_goes_where_it_always_takes_effect() {
    let function = |set: &str| {
        format!("void f({set}<Value> &all) {{ for (Value v : all) b.create<AOp>(v); }}\n")
    };
    for top in [
        "// Licence.\n\nHERE/// What f does.\n",
        "HERE#ifdef A\n#include \"llvm/ADT/SetVector.h\"\n#endif\n",
        "#pragma once\nHERE\n",
        "#include \"a.h\" /* one\ntwo */\nHERE#include <vector>\n",
        "HERE// For errs().\n#include \"llvm/Support/raw_ostream.h\"\n",
    ] {
        let expected = top.replace("HERE", "#include \"llvm/ADT/SetVector.h\"\n")
            + &function("llvm::SetVector");
        assert_eq!(
            fixed(&(top.replace("HERE", "") + &function("DenseSet"))),
            expected
        );
    }
    let fragment = format!(
        "namespace a {{\n#include \"part.inc\"\n}}\n// FILE part.inc\n{}",
        function("DenseSet")
    );
    assert!(matches!(refusal(&fragment), Refusal::Use { .. }));
}

#[test]
fn a_type_that_is_not_the_projects_to_change_is_refused() {
    let with =
        |head: &str, range: &str| format!("{head} {{ for (auto v : {range}) b.create<AOp>(v); }}");
    assert_eq!(
        refusal(&with("void f(Liveness &live)", "live.getLiveIn(block)")),
        Refusal::DeclaredByLibrary
    );
    assert_eq!(
        refusal(&with("void f(std::set<Node *> &all)", "all")),
        Refusal::NoLlvm
    );
    assert_eq!(
        refusal(&with("void f(std::multiset<Node *> &all)", "all")),
        Refusal::UnsuitableKey
    );
    let overriding = format!(
        "struct A : B {{ {} }};",
        with("void f(DenseSet<Value> &all) override", "all")
    );
    let generated = with("void AllocaOp::destructure(DenseSet<Value> &all)", "all");
    for project in [
        overriding,
        format!("{generated}\n// FILE other.cpp\n{generated}"),
    ] {
        assert!(
            matches!(refusal(&project), Refusal::Use { .. }),
            "{project}"
        );
    }
}
