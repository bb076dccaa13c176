//! Examples of outputs that are not parsed: other text, and binary data.
//!
//! An example holds both outputs. `«a|b»` reads `a` on the left and `b` on the right, and `‹a¦b›`
//! is two lines that the right has in the other order.

use super::{Declared, check, classify, kinds, shown};

#[test]
fn literals_are_classified_in_any_text() {
    check(
        str::to_owned,
        &[
            (
                "byte-order",
                "@w = constant [2 x i32] [i32 «1|16777216», i32 «-2|-16777217»]",
            ),
            (
                "value",
                "@w = constant [2 x i32] [i32 «1|16777216», i32 «2|3»]",
            ),
            ("value", "store i32 «1|256», ptr %p"),
            ("byte-order", "store i16 «1|256», ptr %p"),
            (
                "byte-order",
                r#"@s = constant [4 x i8] c"«\01\00\00\00|\00\00\00\01»""#,
            ),
            ("byte-order", r#"@s = c"«\\41\02|\0214\\»""#),
            ("float", "ret float «0x3FB99999A0000000|0x3FB99999C0000000»"),
            ("value", r#"c"«abc|acb»\00""#),
            ("value", "cycles «10203040|10302040»"),
            ("structure", "«_14_|_15_»"),
            ("float", "ret half «0xH7E00|0xHFE00»"),
            ("structure", "%3 = add i32 %«1|2», 7"),
            ("structure", "‹%1 = add i32 %0, 1¦%2 = add i32 %0, 2›\n"),
            (
                "byte-order",
                "module m; assign w = 32'h«0000_0140|4001_0000»; endmodule",
            ),
            ("value", "assign w = 8'd«3|4»;"),
            ("structure", "signal «w1|w2» : std_logic;"),
            ("byte-order", "«deadbeef|efbeadde»"),
            ("float", "result «nan|-nan»"),
            ("float", "result «0|-0»"),
            ("float", "result «0|5.55112e-17»"),
            ("float", "result «0.333333|0.333334»"),
            ("float", "«0x1.8p+1|0x1.8000000000001p+1»"),
            ("value", "result «0.5|0.6»"),
            ("value", "result «1.0|nan»"),
            ("value", "result «1.000000e+00|1.001000e+00»"),
            ("byte-order", "x = «1.000000e+00|4.600600e-41» : f32"),
            (
                "float",
                "x = dense<\"0x0000803F«0000803F|0100803F»\"> : tensor<2xf32>",
            ),
            ("value", "x = dense<«[1, 2]|0»> : tensor<2xi32>"),
            ("structure", "x : tensor<«2|3»xi32>"),
            ("float value structure", "a «0.0|-0.0»\nb «1|2»\nc «x|y»\n"),
            ("structure", "a«\n|\r\n»"),
            ("structure", "a«\n|»"),
            ("structure", "«|\n»"),
        ],
    );
}

#[test]
fn among_many_moved_lines_a_pair_that_looks_alike_is_no_changed_value() {
    let wires = |names: &str, last: u8| {
        let wire = |(index, name)| format!("wire w{index} = {name};\n");
        names.chars().enumerate().map(wire).collect::<String>()
            + &format!("wire last = 3'd{last};\n")
    };
    assert_eq!(
        kinds(wires("abcdefghij", 2), wires("jihgfedcba", 6)),
        "structure"
    );
    assert_eq!(
        kinds(wires("abcdefghij", 2), wires("bacdefghij", 6)),
        "value structure"
    );
}

#[test]
fn a_float_difference_gives_its_distance() {
    let message = |left: &str, right: &str| {
        classify(left.as_bytes(), right.as_bytes(), &Declared::default())
            .remove(0)
            .description
            .to_string()
    };
    assert_eq!(
        message("1.00000012f", "1.00000048f"),
        "1.00000012f became 1.00000048f: 3 ULPs apart"
    );
    assert_eq!(
        message("0.9", "0.90000000000000013"),
        "0.9 became 0.90000000000000013: 1 ULP apart"
    );
}

#[test]
fn binary_output_is_compared_by_bytes() {
    assert_eq!(
        kinds(b"ML\x01\0\0\0\0\x02\x03\0!", b"ML\0\0\0\x01\0\x03\x02\0!"),
        "byte-order"
    );
    assert_eq!(
        kinds(
            b"x\0\0\0\0\0\0\xf0\x3f\x01\0",
            b"x\x3f\xf0\0\0\0\0\0\0\0\x01"
        ),
        "byte-order"
    );
    assert_eq!(kinds(b"\x01\0\0\0\x05", b"\0\0\0\x01\x06"), "value");
    assert_eq!(kinds(b"\0a", b"\0ab"), "structure");
    let found = classify(b"\0\0\0\x07", b"\0\0\0\x09", &Declared::default()).remove(0);
    assert!(found.description.to_string().contains("offset 3"));
    assert_eq!(
        found.excerpt.rows[0].right.as_ref().unwrap().text,
        "00 00 00 09"
    );
}

#[test]
fn what_is_too_deep_to_parse_is_never_equivalent() {
    let nested = |name: &str| {
        format!(
            "{}%{name} = acme.make\n{}",
            "acme.nest {\n".repeat(50_000),
            "}\n".repeat(50_000)
        )
    };
    assert_eq!(kinds(nested("a"), nested("b")), "structure");
    let braces = |name: &str| {
        format!(
            "void f() {}int {name};{}",
            "{".repeat(50_000),
            "}".repeat(50_000)
        )
    };
    assert_eq!(kinds(braces("a"), braces("b")), "structure");
}

#[test]
fn a_renumbering_is_named_only_if_it_is_one_to_one() {
    let renumbered = "only the numbering of names differs";
    for (text, expected) in [
        ("add «r1, r2|r2, r7»\nret «r1|r2»\n", true),
        ("add «r1, r2|r2, r7»\nret r1\n", false),
        ("add «r1, r2|r3, r3»\n", false),
        ("let x: «i32|i64»\n", false),
        ("«c3|c4»\n", false),
        ("«a1b2c3d4|a1b2c3d5»\n", false),
    ] {
        assert_eq!(shown(text)[0].starts_with(renumbered), expected, "{text}");
    }
}

#[test]
fn one_inserted_line_is_one_place_however_long_the_output() {
    let lines: String = (1..30_000).map(|number| format!("{number}\n")).collect();
    assert_eq!(
        shown(&format!("«|0\n»{lines}«|end\n»")),
        [
            "the lines differ (and 1 more place)",
            "- | 1 0",
            "- | 30001 end"
        ]
    );
}

#[test]
fn an_encoding_is_named_and_the_text_in_it_compared() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let little = |text| utf16(text, u16::to_le_bytes);
    assert_eq!(kinds(little("x = 1\n"), "x = 1\n"), "structure");
    assert_eq!(kinds(little("x = 1\n"), "x = 3\n"), "value structure");
    assert_eq!(kinds(little("x = 1\n"), little("x = 3\n")), "value");
    assert_eq!(
        kinds(little("x\n"), utf16("x\n", u16::to_be_bytes)),
        "byte-order"
    );
    assert_eq!(
        kinds("\u{feff}%a = acme.op\n", "%a = acme.op\n"),
        "structure"
    );
    assert_eq!(kinds(b"\xff\xfe\0\0\x01", b"\xff\xfe\0\0\x02"), "value");
    let found = classify(&little("x\n"), b"x\n", &Declared::default());
    assert_eq!(
        found[0].description.to_string(),
        "the left is little-endian UTF-16, and the right has no byte-order mark"
    );
}

#[test]
fn indices_that_change_places_in_bytecode_are_no_byte_order() {
    assert_eq!(kinds(b"ML\xefR\0\x05\x03", b"ML\xefR\0\x03\x05"), "value");
    assert_eq!(
        kinds(b"ML\xefR\0\x05\0\0\0", b"ML\xefR\0\0\0\0\x05"),
        "byte-order"
    );
}
