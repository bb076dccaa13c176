use super::check;

fn in_function(body: &str) -> String {
    format!(
        "#include <cstdint>\nvoid show(int);\nvoid bump(int &);\nint total;\nvoid f(int x, int y, int in[8], int out[8]) {{\n{body}\n}}\n"
    )
}

#[test]
fn statements_move_only_where_nothing_can_tell() {
    check(
        in_function,
        &[
            (
                "rename",
                "for (int «i|v9» = 0; «i|v9» < 8; «i|v9»++) {\n#pragma HLS dependence variable=out\nout[«i|v9»] = x;\n}",
            ),
            ("op-order", "‹int a = in[0];¦int b = out[1];›"),
            ("effect-order", "‹int a = in[0];¦out[1] = x;›"),
            ("op-order", "int p[2];\nint q[2];\n‹p[0] = x;¦q[0] = y;›"),
            ("effect-order", "int p[2];\nint *q = p;\n‹p[0] = x;¦int a = q[0];›"),
            ("op-order", "int a;\nint b;\n‹a = x + 1;¦b = y + 1;›"),
            ("effect-order", "‹int a = x + 1;¦x += 2;›"),
            ("effect-order", "‹int a = x + 1;¦int b = x++;›"),
            ("effect-order", "‹int a = total;¦show(y);›"),
            ("op-order", "‹int a = x + 1;¦show(x);›"),
            ("effect-order", "‹int a = x + 1;¦bump(x);›"),
            ("effect-order", "‹int a = x + 1;¦undeclared(x);›"),
            ("effect-order", "int *p = &x;\n‹int a = x + 1;¦*p = 2;›"),
            ("effect-order", "int &r = x;\n‹int a = x + 1;¦r = 2;›"),
            ("effect-order", "hls::stream<int> s;\n‹int a = s.read();¦int b = s.read();›\nout[0] = a - b;"),
            ("effect-order", "volatile int v = 0;\n‹int a = v;¦int b = v + 1;›"),
            ("effect-order", "‹int a = (int)*(int *)64;¦out[0] = 1;›"),
            ("op-order", "‹ap_int<8> a = std::max(x, y);¦float b = sqrt(x);›"),
            ("effect-order", "‹int a = x / y;¦if (y == 0) {\nreturn;\n}›"),
            ("effect-order", "‹int a = in[0];¦for (int i = 0; i < 8; i++)\nout[i] = 0;›"),
            ("operand-order", "int a = «x * y|y * x»;"),
            ("structure", "int a = «x - y|y - x»;"),
            ("structure", "int a = 1;\n{\nint «a|b» = 2;\nshow(a);\n}"),
            ("structure", "int «total|other» = 1;\nshow(total);"),
        ],
    );
}

#[test]
fn a_moved_pragma_is_never_equivalent() {
    let looping = |limit: u8| format!("for (int i = 0; i < {limit}; i++) {{\nint a = i;\n}}");
    check(
        in_function,
        &[
            ("structure", "‹#pragma HLS pipeline II=1¦int a = x + 1;›"),
            ("structure", "int p[2];\nint q[3];\n#pragma HLS array_partition variable=«p|q»"),
            ("rename", "int «p|q»[2];\n#pragma HLS array_partition variable=«p|q»"),
            ("value", "#pragma HLS pipeline II=«1|2»"),
            ("effect-order", &format!("#pragma unroll\n‹{}¦{}›", looping(4), looping(8))),
        ],
    );
}

#[test]
fn declarations_move_unless_something_depends_on_their_order() {
    check(
        str::to_owned,
        &[
            ("symbol-order", "‹int f() {\nreturn 1;\n}¦static const float t[2] = {1.0f, 2.0f};›\n"),
            ("symbol-order", "‹int f(int);¦int g(int);›\n"),
            ("effect-order", "‹int n = 1;¦int f() {\nreturn n;\n}›\n"),
            ("structure", "int next();\n‹int a = next();¦int b = next();›\n"),
            ("effect-order", "int g(long);\n‹int g(int);¦int f() {\nreturn g(1);\n}›\n"),
            ("structure", "‹#include <a.h>¦#include <b.h>›\nint a;\n"),
            ("parameter-order", "void f(«int a[4], float b[8]|float b[8], int a[4]») {\nb[0] = a[1];\n}\n"),
            ("structure", "#define BUMP a++\nint f() {\nint «a|b» = 1;\nBUMP;\nreturn «a|b»;\n}\n"),
            ("structure", "int f(int x) {\nswitch (x) {\ncase 1: int «a|b»;\n}\n}\n"),
        ],
    );
}
