//! Examples of MLIR in CIRCT's dialects, in EmitC, in a project's own, and as older releases printed it.

use super::{Declared, check, check_with, shown};
use crate::model::dialect::{Effects, OpDefinition};

fn in_hardware_module(body: &str) -> String {
    format!(
        "hw.module @m(in %a : i8, in %b : i8, in %clk : !seq.clock) {{\n{body}\nhw.output\n}}\n"
    )
}

#[test]
fn order_in_a_graph_region_means_nothing_but_for_verbatim_text() {
    let wire = "%w = sv.wire : !hw.inout<i8>";
    let always = |body: &str| format!("sv.always posedge %clk {{\n{body}\n}}");
    check(
        in_hardware_module,
        &[
            (
                "op-order",
                "‹%r = seq.compreg %0, %clk : i8¦%0 = comb.add %a, %r : i8›",
            ),
            (
                "op-order",
                "‹hw.instance \"p\" @s(d: %a: i8) -> ()¦hw.instance \"q\" @s(d: %b: i8) -> ()›",
            ),
            (
                "op-order",
                &format!("‹{wire}¦{}›", always("sv.passign %w, %a : i8")),
            ),
            (
                "operand-order",
                "%0 = comb.and bin «%a, %b, %a|%a, %a, %b» : i8",
            ),
            ("effect-order", &format!("‹{wire}¦sv.verbatim \"// x\"›")),
            (
                "effect-order",
                &format!("‹{wire}¦{}›", always("sv.verbatim \"`define A\"")),
            ),
            (
                "effect-order",
                &format!(
                    "{wire}\n{}",
                    always("‹sv.bpassign %w, %a : i8¦%0 = sv.read_inout %w : !hw.inout<i8>›")
                ),
            ),
            ("effect-order", "‹acme.probe %a¦acme.probe %b›"),
            (
                "rename",
                "%«w|x» = sv.wire : !hw.inout<i8>\nsv.verbatim \"assign y = 1;\"",
            ),
            (
                "structure",
                "%«w|x» = sv.wire : !hw.inout<i8>\nsv.verbatim \"//\\0Aw = 1;\"",
            ),
            (
                "structure",
                "%«w|x» = sv.wire : !hw.inout<i8>\nsv.verbatim \"{{0}} = u.q & w;\"(%a) : i8",
            ),
            ("operand-order", "%0 = comb.icmp eq «%a, %b|%b, %a» : i8"),
            ("structure", "%0 = comb.icmp ult «%a, %b|%b, %a» : i8"),
        ],
    );
}

#[test]
fn ports_keep_their_names_in_any_dialect() {
    let outputs = |values: &str| {
        format!(
            "hw.module @m(in %a : i1, in %b : i8, «out x : i1, out y : i8|out y : i8, out x : i1») {{\nhw.output {values}\n}}\n"
        )
    };
    let user = "hw.module @top(in %a : i1, out z : i1) {\n«%x, %y|%y, %x» = hw.instance \"i\" @m(a: %a: i1) -> («x: i1, y: i8|y: i8, x: i1»)\nhw.output %x : i1\n}\n";
    check(
        str::to_owned,
        &[
            ("structure", "hw.module @m(in %«arg0|arg1» : i1) {\n}\n"),
            ("structure", "acme.component @m(%«go|start»: i1) {\n}\n"),
            (
                "structure",
                "\"acme.task\"() ({\n^bb0(%«go|start»: i1):\n}) : () -> ()\n",
            ),
            (
                "rename",
                "\"acme.task\"() ({\n^bb0(%«arg0|arg1»: i1):\n}) : () -> ()\n",
            ),
            ("rename", "func.func @f(%«go|start»: i1) {\n}\n"),
            (
                "parameter-order",
                &(outputs("«%a, %b : i1, i8|%b, %a : i8, i1»") + user),
            ),
            (
                "parameter-order structure",
                &outputs("%a, %b : i1, i8").replace("i8", "i1"),
            ),
            (
                "parameter-order structure",
                "func.func @f(«%a: i8, %b: f32|%b: f32, %a: i8») {\n%c = acme.p %a\n%d = acme.q %b\nreturn «%c, %d|%d, %c» : i8, i8\n}\n",
            ),
            (
                "parameter-order structure",
                "func.func @f(«%a: i8, %b: i8|%b: i8, %a: i8») {\nacme.p %a\nacme.q %b\nreturn «%a, %b|%b, %a» : i8, i8\n}\n",
            ),
            (
                "parameter-order",
                "func.func @f(«%a: i8, %b: f32|%b: f32, %a: i8») {\nreturn %a, %b : i8, f32\n}\n",
            ),
            (
                "structure",
                "acme.circuit {\nacme.module @m(in %«arg0|arg1»: i1) {\n}\n}\n",
            ),
        ],
    );
}

#[test]
fn symbols_move_unless_they_become_cpp_or_lie_in_a_section() {
    check(
        |body| format!("module {{\n{body}\n}}\n"),
        &[
            (
                "symbol-order",
                "‹hw.module.extern @a(in %x : i1)¦hw.module.extern @b(in %x : i1)›",
            ),
            (
                "symbol-order",
                "‹acme.extern @a(i32) -> i32¦acme.global private @b : i32›",
            ),
            ("effect-order", "‹acme.run @a(1)¦acme.run @a(2)›"),
            (
                "effect-order",
                "‹acme.run @a() : () -> ()¦acme.run @b() : () -> ()›",
            ),
            (
                "effect-order",
                "‹emitc.global @a : i32¦emitc.global @b : i32›",
            ),
            (
                "effect-order",
                "emitc.include \"a.h\"\n‹func.func private @a()¦func.func private @b()›",
            ),
            (
                "effect-order",
                "‹llvm.mlir.global @a() {section = \"s\"} : i8¦llvm.mlir.global @b() {section = \"s\"} : i8›",
            ),
            (
                "symbol-order",
                "‹llvm.mlir.global @a() {section = \"s\"} : i8¦llvm.mlir.global @b() : i8›",
            ),
            (
                "effect-order",
                "‹%a = arith.constant 1 : i8¦%b = arith.constant 2 : i8›\nemitc.verbatim \"v1++;\"",
            ),
            ("effect-order", "‹acme.launch @a(1)¦acme.launch @b(1)›"),
            (
                "effect-order",
                "%v = \"emitc.variable\"() : () -> i8\n‹%r = arith.addi %v, %v : i8¦emitc.assign %r2 : i8 to %v : i8›",
            ),
        ],
    );
}

#[test]
fn a_renaming_that_mlir_would_refuse_is_not_equivalent() {
    check(
        str::to_owned,
        &[
            (
                "differs",
                "func.func @f(%c: i1) {\n%a = acme.p\nscf.if %c {\n%«b|a» = acme.q\n}\n}\n",
            ),
            (
                "rename",
                "func.func @f(%c: i1) {\n%a = scf.if %c {\n%«b|a» = acme.q\n}\n}\n",
            ),
            ("differs", "func.func @f(%c: i1) {\n%«b|c» = acme.q\n}\n"),
            ("differs", "#«a|a.b» = 1\nacme.op @x #«a|a.b»\n"),
            (
                "differs",
                "#a = #emitc.opaque<\"errno\">\n‹acme.poke¦%a = \"emitc.constant\"() <{value = #a}> : () -> i32›\n",
            ),
            ("differs", "‹#a = 1¦acme.op @x #a›\n"),
            (
                "rename",
                "%x = acme.q\nscf.while (%«a|b» = %x) {\nacme.use %«a|b»\n} do {\nscf.execute_region {\n^bb0(%«a|b»: i1):\nacme.use %«a|b»\n}\n}\n",
            ),
            (
                "differs",
                "func.func @f(%c: i1) {\nscf.execute_region {\n%«b|c» = acme.q\n}\n}\n",
            ),
            (
                "differs",
                "func.func @f(%m: memref<4xi8, affine_map<(d0) -> («d0 + 1|1 + d0»)>>) {\n}\n",
            ),
            (
                "differs",
                "func.func @f(%a: !a, %b: !b) {\n%c = tosa.add «%a, %b|%b, %a» : (tensor<1xi8>, tensor<4xi8>) -> tensor<4xi8>\n}\n",
            ),
            (
                "differs",
                "omp.parallel {\n‹%c = arith.constant 1 : i8¦omp.terminator›\n}\n",
            ),
        ],
    );
}

#[test]
fn the_old_standard_dialect_is_known() {
    check(
        |body| {
            format!(
                "func @f(%m: memref<4xi32>, %i: index) {{\n  affine.for %k = 0 to 4 {{\n{body}\n  }}\n  return\n}}\n"
            )
        },
        &[
            (
                "op-order",
                "‹%a = constant 0 : index¦%b = load %m[%i] : memref<4xi32>›",
            ),
            (
                "op-order",
                "‹%a = \"std.constant\"() {value = 0} : () -> i8¦call @g() : () -> ()›",
            ),
            (
                "effect-order",
                "‹store %i, %m[%i] : memref<4xi32>¦%b = load %m[%i] : memref<4xi32>›",
            ),
            ("operand-order", "%a = addi «%i, %k|%k, %i» : index"),
        ],
    );
}

#[test]
fn the_terms_of_an_affine_expression_commute() {
    let map = |results: &str| {
        format!(
            "#map = affine_map<(d0, d1)[s0] -> ({results})>\n%a = affine.apply #map(%x, %y)[%z]\n"
        )
    };
    let load = |subscripts: &str| {
        format!(
            "func.func @f(%m: memref<9xi8>, %i: index, %j: index) {{\n%a = affine.load %m[{subscripts}] : memref<9xi8>\n}}\n"
        )
    };
    check(
        str::to_owned,
        &[
            ("operand-order", &map("«d0 * s0 + d1|d1 + s0 * d0»")),
            (
                "operand-order",
                &map("«d0 * -2 + d1|d1 - d0 * 2», («d0 + d1|d1 + d0») mod 4"),
            ),
            ("operand-order", &map("«-d0 + d1|d1 - d0»")),
            ("structure", &map("«d0 - d1|d1 - d0»")),
            ("structure", &map("«d0, d1|d1, d0»")),
            ("structure", &map("«d0 floordiv s0|s0 floordiv d0»")),
            (
                "structure",
                &map("«d1 + -d0 floordiv 2|d1 - d0 floordiv 2»"),
            ),
            ("structure", &map("«d0 * 2 mod s0|d0 mod s0 * 2»")),
            ("value", &map("d0 * «2|3» + d1")),
            ("operand-order", &load("«%i * 3 + %j|%j + %i * 3»")),
            ("operand-order", &load("«%i + %j|%j + %i» + 1")),
            ("structure", &load("«%i * 3 + %j|%j * 3 + %i»")),
            ("structure", &load("«%i - %j|%j - %i»")),
            ("structure", &load("«%i, %j|%j, %i»")),
        ],
    );
}

#[test]
fn an_alias_that_differs_is_shown() {
    for (value, expected) in [
        ("«1|7»", "1 #a = 1 | 1 #a = 7"),
        ("«f32|f64»", "1 #a = f32 | 1 #a = f64"),
    ] {
        let text = format!("#a = {value}\n#b = [#a]\nacme.op @x #b\n");
        assert_eq!(shown(&text)[1], expected);
    }
    assert!(
        shown("#a = affine_map<(d0, d1) -> («d0 + d1|d1 + d0»)>\nacme.op @x #a\n")[1]
            .starts_with("1 #a")
    );
}

#[test]
fn a_projects_definitions_decide_and_the_pure_list_overrides_them() {
    let with_effects = |effects| OpDefinition {
        effects,
        ..OpDefinition::default()
    };
    let unknown = OpDefinition::default();
    let definitions = [
        (
            "mac",
            OpDefinition {
                is_commutative: true,
                ..with_effects(Effects::None)
            },
        ),
        ("div", with_effects(Effects::MayTrap)),
        ("peek", with_effects(Effects::Reads)),
        ("poke", with_effects(Effects::Writes)),
        ("log", with_effects(Effects::Writes)),
        ("reg", unknown),
        (
            "halt",
            OpDefinition {
                is_terminator: true,
                ..unknown
            },
        ),
        ("text", unknown),
        (
            "done",
            OpDefinition {
                is_terminator: true,
                ..with_effects(Effects::None)
            },
        ),
        (
            "rom",
            OpDefinition {
                is_symbol: true,
                ..unknown
            },
        ),
        (
            "design",
            OpDefinition {
                is_symbol_table: true,
                ..unknown
            },
        ),
        (
            "net",
            OpDefinition {
                has_graph_regions: true,
                ..unknown
            },
        ),
    ];
    let declared = Declared {
        pure: vec!["acme.log".into()],
        definitions: definitions
            .map(|(name, op)| (format!("acme.{name}"), op))
            .into(),
        ..Declared::default()
    };
    check_with(
        &declared,
        |body| format!("func.func @f(%x: i8, %y: i8) {{\n{body}\n}}\n"),
        &[
            ("op-order", "‹%a = acme.mac %x, %y¦acme.text›"),
            ("operand-order", "%a = acme.mac «%x, %y|%y, %x»"),
            ("effect-order", "‹%a = acme.div %x, %y¦acme.text›"),
            ("op-order", "‹%a = acme.peek %x¦%b = acme.peek %y›"),
            ("effect-order", "‹%a = acme.peek %x¦acme.poke %y›"),
            (
                "effect-order",
                "%m = memref.alloc()\n‹%a = memref.load %m[]¦acme.poke %m›",
            ),
            ("op-order", "‹%a = acme.peek %x¦acme.log %y›"),
            ("structure", "‹%a = acme.mac %x, %y¦acme.done›"),
            ("effect-order", "‹acme.mac {\nacme.halt\n}¦acme.text›"),
            (
                "symbol-order",
                "acme.design {\n‹acme.rom @a¦acme.rom @b›\n}",
            ),
            ("effect-order", "‹%a = acme.reg %x¦%b = acme.reg %y›"),
            (
                "op-order",
                "acme.net {\n‹%a = acme.reg %b¦%b = acme.reg %x›\n}",
            ),
            ("effect-order", "acme.net {\n‹acme.text %x¦acme.text %y›\n}"),
        ],
    );
}
