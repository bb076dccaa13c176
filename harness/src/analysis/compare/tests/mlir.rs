//! Examples of MLIR, each with the kinds of difference that it must get.
//!
//! An example holds both outputs. `«a|b»` reads `a` on the left and `b` on the right, and `‹a¦b›`
//! is two lines that the right has in the other order.

use super::{Declared, check, classify, shown, sides};

fn in_function(body: &str) -> String {
    format!(
        "func.func @f(%x: i32, %y: i32, %i: index, %m: memref<4xi32>, %n: memref<4xi32>) {{\n{body}\nreturn\n}}\n"
    )
}

#[test]
fn effects_decide_what_may_move() {
    let allocs = "%p = memref.alloc() : memref<4xi32>\n%q = memref.alloca() : memref<4xi32>";
    let view = "%v = memref.cast %p : memref<4xi32> to memref<?xi32>";
    check(
        in_function,
        &[
            (
                "op-order",
                "‹%a = memref.load %m[%i] : memref<4xi32>¦%b = memref.load %n[%i] : memref<4xi32>›",
            ),
            (
                "effect-order",
                "‹%a = memref.load %m[%i] : memref<4xi32>¦memref.store %x, %n[%i] : memref<4xi32>›",
            ),
            (
                "op-order",
                &format!(
                    "{allocs}\n‹memref.store %x, %p[%i] : memref<4xi32>¦memref.store %y, %q[%i] : memref<4xi32>›"
                ),
            ),
            (
                "effect-order",
                &format!(
                    "{allocs}\n{view}\n‹memref.store %x, %p[%i] : memref<4xi32>¦%a = memref.load %v[%i] : memref<?xi32>›"
                ),
            ),
            (
                "effect-order",
                &format!(
                    "{allocs}\n‹%a = memref.load %p[%i] : memref<4xi32>¦memref.dealloc %p : memref<4xi32>›"
                ),
            ),
            (
                "effect-order",
                "‹%a = llvm.load volatile %m : !llvm.ptr -> i32¦%b = llvm.load volatile %n : !llvm.ptr -> i32›",
            ),
            (
                "effect-order",
                "‹cf.assert %x, \"not zero\"¦%a = arith.divsi %y, %x : i32›",
            ),
            ("op-order", "‹acme.poke %x¦%a = arith.subi %y, %x : i32›"),
            (
                "effect-order",
                "‹acme.poke %x¦%a = \"emitc.constant\"() <{value = #emitc.opaque<\"errno\">}> : () -> i32›",
            ),
            (
                "effect-order",
                "‹acme.poke %x¦%a = memref.load %m[%i] : memref<4xi32>›",
            ),
            (
                "effect-order",
                "‹acme.poke %x¦%a = arith.subi %y, %x : i32 acme.hidden %y›",
            ),
            (
                "effect-order",
                "‹%a = memref.load %m[%i] : memref<4xi32>¦affine.for %k = 0 to 4 {\naffine.store %x, %n[%k] : memref<4xi32>\n}›",
            ),
            (
                "op-order",
                "‹%a = memref.load %m[%i] : memref<4xi32>¦affine.for %k = 0 to 4 {\n%b = affine.load %n[%k] : memref<4xi32>\n}›",
            ),
            (
                "structure",
                "‹%a = arith.subi %x, %y : i32¦%b = arith.muli %a, %a : i32›",
            ),
            (
                "structure",
                "scf.if %x {\n‹%a = arith.subi %x, %y : i32¦scf.yield›\n}",
            ),
        ],
    );
}

#[test]
fn regions_blocks_and_results_are_followed() {
    let pair = "%r:2 = \"acme.pair\"() : () -> (i32, i32)";
    let carried = |first: &str| {
        format!(
            "%r:2 = scf.for %k = %i to %i step %i iter_args({first}) -> (i32, i32) {{\n%c = arith.subi %a, %b : i32\nacme.use %a\n"
        )
    };
    check(
        in_function,
        &[
            (
                "rename",
                "«%r:2|%a, %b» = \"acme.pair\"() : () -> (i32, i32)\nacme.use «%r#1|%b»",
            ),
            ("structure", &format!("{pair}\nacme.use %r#«0|1»")),
            (
                "rename",
                "cf.br ^«bb1|exit»\n^«bb1|exit»:  // pred: ^«bb0|entry»",
            ),
            (
                "structure",
                "cf.cond_br %x, «^a, ^b|^b, ^a»\n^a:\nreturn\n^b:",
            ),
            (
                "rename",
                "cf.br ^b\n^a:\nacme.use %«late|0»\nreturn\n^b:\n%«late|0» = acme.make\ncf.br ^a\n^c:",
            ),
            (
                "structure",
                "scf.if %x {\n«acme.tick\n} else {|} else {\nacme.tick»\n}",
            ),
            (
                "rename",
                "scf.index_switch %i\ncase 1 {\n%«a|b» = acme.make\n}\ndefault {\n}",
            ),
            (
                "rename",
                "scf.forall (%«a|c», %b) in (4, 4) {\nacme.use %«a|c», %b\n}",
            ),
            ("structure", "scf.if %«nowhere|elsewhere» {\n}"),
            (
                "parameter-order",
                &(carried("«%a = %x, %b = %y|%b = %y, %a = %x»")
                    + "scf.yield «%c, %a|%a, %c» : i32, i32\n}\nacme.use %r#«0|1»"),
            ),
            ("operand-order", "%a = arith.addi «%x, %y|%y, %x» : i32"),
            (
                "value",
                "%a = arith.constant «3|5» : i32\n%b = arith.constant «5|3» : i32\n%c = arith.subi %a, %b : i32\nacme.use %a\nacme.use %b",
            ),
            ("structure", "%a = arith.subi «%x, %y|%y, %x» : i32"),
        ],
    );
}

#[test]
fn aliases_locations_resources_and_chunks_count() {
    let unit = |body: &str| format!("module {{\n{body}\n}}\n");
    let two = "‹%a = arith.constant 1 : i32 loc(#«loc|loc1»)¦%b = arith.constant 2 : i32 loc(#«loc1|loc»)›";
    check(
        str::to_owned,
        &[
            (
                "rename",
                &format!(
                    "!«t|u» = tensor<4xf32>\n{}",
                    unit("%a = acme.make : !«t|u»")
                ),
            ),
            (
                "op-order",
                &(unit(two) + "#loc = loc(\"a\":«1|2»:1)\n#loc1 = loc(\"a\":«2|1»:1)\n"),
            ),
            (
                "value",
                &(unit("acme.op loc(#loc)")
                    + "#loc = loc(callsite(#loc1 at #loc1))\n#loc1 = loc(\"a\":«1|7»:1)\n"),
            ),
            ("value", &format!("#unused = «1|7»\n{}", unit("acme.op @a"))),
            (
                "structure",
                &format!("#a = #b\n#b = #a\n{}", unit("%«a|b» = acme.make")),
            ),
            (
                "byte-order",
                &(unit("acme.op @a")
                    + "{-#\n dialect_resources: {\n builtin: {\n blob: \"0x04000000«0100000002000000|0000000100000002»\"\n }\n }\n#-}\n"),
            ),
            (
                "op-order float",
                &(unit("‹%a = arith.constant 1 : i32¦%b = arith.constant 2 : i32›")
                    + "// -----\n"
                    + &unit("%a = arith.constant «0.0|-0.0» : f32")),
            ),
            (
                "rename",
                &(unit("%«a|b» = acme.make") + "// -----\nnot ( MLIR\n"),
            ),
            ("structure", &unit("acme.op @a // «one|two»")),
            (
                "rename",
                &format!(
                    "a.mlir:1:1: remark: fused\n{}Done.\n",
                    unit("%«a|b» = acme.make")
                ),
            ),
            (
                "value",
                &format!("Fused «1|2» loops\n{}", unit("%«a|b» = acme.make")),
            ),
            (
                "structure",
                &format!(
                    "#«a|b» = f32\n#«b|a» = i32\n{}A remark.\n{}",
                    unit("acme.op @x #«a|b»"),
                    unit("acme.op @y #a")
                ),
            ),
            (
                "symbol-order",
                &(unit("‹memref.global @a : memref<1xi8>¦memref.global @b : memref<1xi8>›")
                    + "{-#\n r: {\n «a: \"0x01\",\n b: \"0x02\"|b: \"0x02\",\n a: \"0x01\"»\n }\n#-}\n"),
            ),
            ("structure", &unit("acme.op @a« |  »")),
            ("structure", "module {\n%«a|b» = acme.make (\n}\n"),
        ],
    );
}

#[test]
fn symbols_move_and_keep_their_names() {
    let function =
        |name: &str, body: &str| format!("func.func @{name}(%a: i32) {{\n{body}\nreturn\n}}");
    let callee = "func.func @g(«%a: i32, %b: f32|%b: f32, %a: i32») {\nacme.use %a, %b\nreturn\n}";
    let call = "%b = acme.make\ncall @g(«%a, %b|%b, %a») : («i32, f32|f32, i32») -> ()";
    check(
        |body| format!("module {{\n{body}\n}}\n"),
        &[
            (
                "symbol-order",
                &format!("‹{}¦memref.global @g : memref<1xi32>›", function("f", "")),
            ),
            (
                "symbol-order",
                "‹hw.module @a(in %x : i1) {\n}¦hw.module @b(in %x : i1) {\n}›",
            ),
            (
                "symbol-order",
                "‹\"acme.def\"() <{sym_name = \"a\"}> : () -> ()¦\"acme.def\"() <{sym_name = \"b\"}> : () -> ()›",
            ),
            ("effect-order", "‹acme.start @a¦acme.start @b›"),
            ("structure", &function("«f|g»", "")),
            (
                "effect-order",
                "‹sv.ifdef @A {\nsv.macro.def @B\n}¦sv.ifdef @B {\nsv.verbatim\n}›",
            ),
            (
                "parameter-order",
                "func.func @g(«%a: i32, %b: f32|%b: f32, %a: i32») {\nreturn\n}",
            ),
            (
                "parameter-order structure",
                &format!(
                    "{callee}\nfunc.func @h(%a: i32) {{\n%b = acme.make\nreturn «%a, %b|%b, %a» : i32, i32\n}}"
                ),
            ),
            (
                "structure",
                "%x = acme.make\n%y = acme.make\nacme.task @t(%«x|y») {\n}",
            ),
            (
                "parameter-order",
                &format!("{callee}\n{}", function("f", call)),
            ),
            (
                "op-order symbol-order float value",
                &format!(
                    "‹{}¦{}›",
                    function(
                        "f",
                        "«%b = arith.constant 7 : i32\n%c = arith.constant 0.0 : f32|%c = arith.constant -0.0 : f32\n%b = arith.constant 7 : i32»"
                    ),
                    function("g", "%b = arith.constant «7|9» : i32")
                ),
            ),
        ],
    );
}

#[test]
fn a_reorder_is_still_named_beside_a_change_of_structure() {
    check(
        in_function,
        &[(
            "op-order structure",
            "‹%a = arith.constant 1 : i32¦%b = arith.constant 2 : i32›\n«|acme.extra %a»\nacme.use %a, %b",
        )],
    );
}

#[test]
fn only_the_moved_ops_are_shown_under_one_sides_names() {
    let body = "«%0 = arith.constant 1 : i32\n%1 = arith.constant 0 : i32|%0 = arith.constant 0 : i32\n%1 = arith.constant 1 : i32»\nacme.use «%0, %1|%1, %0»";
    assert_eq!(
        shown(&in_function(body)),
        [
            "in @f, two independent ops changed places (`arith.constant`)",
            "2 %0 = arith.constant 1 : i32 | 2 %1 = arith.constant 0 : i32",
            "3 %1 = arith.constant 0 : i32 | 3 %0 = arith.constant 1 : i32"
        ]
    );
}

#[test]
fn undeclared_ops_are_named_only_when_nothing_else_is_in_the_way() {
    let needs = |body: &str| {
        let [left, right] = sides(&in_function(body));
        classify(left.as_bytes(), right.as_bytes(), &Declared::default())
            .into_iter()
            .flat_map(|difference| difference.needs_pure)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        needs("acme.bystander\n‹%a = acme.mac %x¦%b = acme.min %y›"),
        ["acme.mac", "acme.min"]
    );
    assert!(
        needs("‹%a = acme.mac %x¦%b = acme.min %y›\n‹call @a() : () -> ()¦call @b() : () -> ()›")
            .is_empty()
    );
    assert!(needs("‹%a = acme.mac %x¦%b = acme.min %y›\nacme.op «1|2»").is_empty());
}

#[test]
fn nothing_is_said_to_have_moved_freely_that_did_not() {
    let link = |from: usize| {
        format!(
            "%{} = arith.subi %{}, %x : i32\n",
            from + 1,
            if from == 8 {
                "«8|2»".into()
            } else {
                from.to_string()
            }
        )
    };
    let chain = format!(
        "%0 = arith.constant 1 : i32\n{}",
        (0..12).map(link).collect::<String>()
    );
    check(
        in_function,
        &[
            ("structure", &chain),
            (
                "effect-order",
                "«a.p\na.q\na.r\na.s\na.t|a.r\na.s\na.t\na.p\na.q»",
            ),
        ],
    );
}
