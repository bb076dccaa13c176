//! Examples of LLVM IR, each with the kinds of difference that it must get.

use super::{check, shown};

fn in_function(body: &str) -> String {
    format!(
        "define void @f(i32 %x, i32 %y, ptr %p, ptr %q) {{\nentry:\n{body}\n  ret void\n}}\ndeclare void @g()\n"
    )
}

#[test]
fn instructions_move_unless_they_have_effects() {
    check(
        in_function,
        &[
            ("op-order", "‹%a = add i32 %x, 1¦%b = mul i32 %y, 3›"),
            ("op-order", "‹%a = add i32 %x, 1¦call void @g()›"),
            ("op-order", "‹%a = load i32, ptr %p¦%b = load i32, ptr %q›"),
            (
                "effect-order",
                "‹%a = load volatile i32, ptr %p¦%b = load volatile i32, ptr %q›",
            ),
            (
                "effect-order",
                "‹%a = load atomic i32, ptr %p acquire¦%b = load i32, ptr %q›",
            ),
            (
                "effect-order",
                "‹%a = load i32, ptr %p¦store i32 %x, ptr %q›",
            ),
            ("effect-order", "‹%a = load i32, ptr %p¦call void @g()›"),
            ("effect-order", "‹%a = sdiv i32 %x, %y¦call void @g()›"),
            ("effect-order", "‹fence seq_cst¦store i32 %x, ptr %q›"),
            ("structure", "‹%a = add i32 %x, 1¦musttail call void @g()›"),
            ("structure", "‹%a = add i32 %x, 1¦%b = sub i32 %a, 1›"),
            ("operand-order", "%a = add nsw i32 «%x, 1|1, %x», !note !{}"),
            ("operand-order", "%a = icmp eq i32 «%x, %y|%y, %x»"),
            ("structure", "%a = icmp slt i32 «%x, %y|%y, %x»"),
            (
                "differs",
                "%a = add <2 x i32> <i32 «1, i32 2|2, i32 1»>, zeroinitializer",
            ),
            ("structure", "%a = add «nsw |»i32 %x, 1"),
            ("byte-order", "store i32 «1|16777216», ptr %p"),
            (
                "structure",
                "‹%a = fdiv double 1.0, 0.0¦%b = call i32 @fetestexcept(i32 4)›",
            ),
        ],
    );
}

#[test]
fn names_and_blocks_change_only_as_llvm_allows() {
    let diamond =
        |arms: &str, phi: &str| format!("br i1 true, label %a, label %b\n{arms}\nend:\n{phi}");
    let arms = "a:\ncall void @g()\nbr label %end\nb:\nstore i32 %x, ptr %p\nbr label %end";
    let moved_arms = format!("‹{}›", arms.replace("\nb:", "¦b:"));
    check(
        in_function,
        &[
            (
                "rename",
                "br label %«a|7»\n«a|7»:   ; preds = %entry\n%«b|\"c d\"» = add i32 %x, 1",
            ),
            ("differs", "%«0|1» = add i32 %x, 1\n%«1|0» = add i32 %x, 2"),
            ("differs", "%a = add i32 %x, 1\n%«b|\"a\"» = add i32 %x, 2"),
            ("differs", "%«a|entry» = add i32 %x, 1"),
            ("differs", "%«a|1a» = add i32 %x, 1"),
            ("op-order", &diamond(&moved_arms, "")),
            (
                "operand-order",
                &diamond(
                    arms,
                    "%r = phi i32 «[ %x, %a ], [ 1, %b ]|[ 1, %b ], [ %x, %a ]»",
                ),
            ),
            (
                "differs",
                &diamond(
                    arms,
                    "%r = phi i32 «[ %x, %a ], [ 1, %b ]|[ %x, %b ], [ 1, %a ]»",
                ),
            ),
            (
                "differs",
                &diamond(
                    arms,
                    "‹%r = phi i32 [ 0, %a ], [ 1, %b ]¦%s = add i32 %x, 1›",
                ),
            ),
            (
                "op-order",
                &diamond(
                    arms,
                    "‹%r = phi i32 [ %s, %a ], [ 1, %b ]¦%s = phi i32 [ %r, %a ], [ 2, %b ]›",
                ),
            ),
            (
                "differs",
                &format!("br i1 true, label «%a, label %b|%b, label %a»\n{arms}\nend:"),
            ),
            (
                "operand-order",
                &format!(
                    "switch i32 %x, label %end [\n‹i32 1, label %a¦i32 2, label %b›\n]\n{arms}\nend:"
                ),
            ),
            (
                "differs",
                &format!(
                    "switch i32 %x, label %end [\ni32 «1|2», label %a\ni32 «2|1», label %b\n]\n{arms}\nend:"
                ),
            ),
            ("differs", "call i32 @g()\n%«1|0» = add i32 %x, 1"),
            (
                "differs",
                &format!(
                    "switch i32 %x, label %end [\n‹i32 1, label %a¦i32 2, label %b›\n], !prof !0\n{arms}\nend:"
                ),
            ),
        ],
    );
}

#[test]
fn globals_metadata_and_attributes_are_followed() {
    let two_loops = |first: &str, second: &str| {
        format!(
            "define void @f() {{\nbr label %a, !llvm.loop {first}\na:\nbr label %a, !llvm.loop {second}\n}}\n!0 = distinct !{{!0}}\n!1 = distinct !{{!1}}\n"
        )
    };
    let strings = "@«.str|.str.1» = private constant i8 1\n@«.str.1|.str» = private constant i8 2\n@p = global ptr @«.str|.str.1»\n";
    check(
        str::to_owned,
        &[
            ("rename", &two_loops("«!0|!1»", "«!1|!0»")),
            ("structure", &two_loops("!0", "«!1|!0»")),
            (
                "rename",
                "@a = global i8 0, !note !«0|1»\n!0 = !{«!1|i32 5»}\n!1 = !{«i32 5|!0»}\n",
            ),
            ("value", "@a = global i8 0, !note !0\n!0 = !{!\"«a|b»\"}\n"),
            (
                "rename",
                "declare void @g() #«0|1»\nattributes #0 = { «cold|hot» }\nattributes #1 = { «hot|cold» }\n",
            ),
            (
                "structure",
                "declare void @g() #«0|1»\nattributes #0 = { cold }\nattributes #1 = { hot }\n",
            ),
            ("rename", strings),
            (
                "differs",
                &format!("; ModuleID = 'm'\nmodule asm \"mov .L.str\"\n{strings}"),
            ),
            ("structure", "@«a|b» = internal global i8 0\n"),
            (
                "symbol-order",
                "‹@a = global i8 0¦define void @f() {\ncall void @f()\nret void\n}›\n",
            ),
            (
                "effect-order",
                "‹@a = global i8 0, section \".init_array\"¦@b = global i8 1, section \".init_array\"›\n",
            ),
            (
                "differs",
                "‹module asm \"a\"¦module asm \"b\"›\n@a = global i8 0\n",
            ),
            (
                "differs",
                "define void @f() {\n‹a:\nret void¦b:\nunreachable›\n}\n",
            ),
            (
                "rename",
                "@t = global ptr blockaddress(@f, %«a|b»)\ndefine void @f() {\nret void\n«a|b»:\nret void\n}\n",
            ),
            (
                "differs",
                "@t = global ptr blockaddress(@f, %a)\ndefine void @f() {\nret void\n«a|b»:\nret void\n«b|a»:\nunreachable\n}\n",
            ),
            (
                "differs",
                "%a = type { i8 }\n%b = type { i64 }\ndefine void @f() {\n%«a|b» = alloca %«a|b»\nret void\n}\n",
            ),
            (
                "parameter-order",
                "define i8 @f(«i8 %a, ptr %b|ptr %b, i8 %a») {\nstore i8 %a, ptr %b\nret i8 %a\n}\n",
            ),
            (
                "structure",
                "define void @f(i8 %«a|b») \"fpga.top.func\"=\"f\" {\nret void\n}\n",
            ),
            (
                "op-order",
                "define void @f() {\n‹%a = call i8 @llvm.smax.i8(i8 1, i8 2)¦call void @f()›\nret void\n}\ndeclare i8 @llvm.smax.i8(i8, i8) #0\nattributes #0 = { speculatable memory(none) }\n",
            ),
            (
                "effect-order",
                "‹@a = global i8 0 #0¦@b = global i8 1 #0›\nattributes #0 = { \"data-section\"=\"t\" }\n",
            ),
            (
                "differs",
                "‹@0 = private global i8 0¦@1 = private global i8 1›\n",
            ),
            (
                "differs",
                "‹%s = type { i8 }¦@a = global %s zeroinitializer›\n",
            ),
            (
                "rename",
                &format!("; ModuleID = 'm'\nmodule asm \"nop\"\n{strings}"),
            ),
            (
                "rename",
                "%struct.anon«|.0» = type { i8 }\n%struct.anon«.0|» = type { i64 }\n@a = global %struct.anon«|.0» zeroinitializer\n",
            ),
            (
                "structure",
                "%struct.anon = type { i8 }\n%struct.anon.0 = type { i64 }\n@a = global %struct.anon«|.0» zeroinitializer\n",
            ),
            (
                "differs",
                "define i8 @f(i8) {\n%«2|1» = add i8 %0, 1\nret i8 %«2|1»\n}\n",
            ),
            (
                "rename",
                "define i8 @f(i8) {\nbr label %«2|3»\n; <label>:«2|3»:   ; preds = %1\nret i8 %0\n}\n",
            ),
        ],
    );
}

#[test]
fn a_difference_names_its_function_and_shows_its_attribute_group() {
    assert_eq!(
        shown(&in_function("%a = sub i32 %x, %«y|x»")),
        [
            "in @f, `sub` has other operands",
            "3 %a = sub i32 %x, %y | 3 %a = sub i32 %x, %x"
        ]
    );
    assert_eq!(
        shown("declare void @g() #0\nattributes #0 = { «cold|hot» }\n")[1],
        "2 attributes #0 = { cold } | 2 attributes #0 = { hot }"
    );
}
