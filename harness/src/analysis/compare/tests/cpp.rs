//! Examples of C++, each with the kinds of difference that it must get.
//!
//! An example holds both outputs. `«a|b»` reads `a` on the left and `b` on the right, and `‹a¦b›`
//! is two lines that the right has in the other order.

use super::check;

pub fn in_function(body: &str) -> String {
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
            (
                "effect-order",
                "int p[2];\nint *q = p;\n‹p[0] = x;¦int a = q[0];›",
            ),
            ("op-order", "int a;\nint b;\n‹a = x + 1;¦b = y + 1;›"),
            ("effect-order", "‹int a = x + 1;¦x += 2;›"),
            ("effect-order", "‹int a = x + 1;¦int b = x++;›"),
            ("effect-order", "‹int a = total;¦show(y);›"),
            ("op-order", "‹int a = x + 1;¦show(x);›"),
            ("effect-order", "‹int a = x + 1;¦bump(x);›"),
            ("effect-order", "‹int a = x + 1;¦undeclared(x);›"),
            ("effect-order", "int *p = &x;\n‹int a = x + 1;¦*p = 2;›"),
            ("effect-order", "int &r = x;\n‹int a = x + 1;¦r = 2;›"),
            (
                "effect-order",
                "hls::stream<int> s;\n‹int a = s.read();¦int b = s.read();›\nout[0] = a - b;",
            ),
            (
                "effect-order",
                "volatile int v = 0;\n‹int a = v;¦int b = v + 1;›",
            ),
            ("effect-order", "‹int a = (int)*(int *)64;¦out[0] = 1;›"),
            (
                "op-order",
                "‹ap_int<8> a = std::max(x, y);¦float b = fabs(x);›",
            ),
            ("effect-order", "‹int a = x / y;¦if (y == 0) {\nreturn;\n}›"),
            (
                "effect-order",
                "‹int a = in[0];¦for (int i = 0; i < 8; i++)\nout[i] = 0;›",
            ),
            ("operand-order", "int a = «x * y|y * x»;"),
            ("operand-order", "int a;\na = «x * y|y * x»;"),
            ("structure", "«x = y + y|y = x + y»;"),
            ("structure", "return total * «x|y»;"),
            ("structure", "return M_PI * «sin|cos»(x);"),
            ("structure", "if (enabled && «x|y») {\n}"),
            ("structure", "while (not «x|y») {\n}"),
            (
                "differs",
                "int c = 0;\n{\n‹out[0] = c;¦int a = x < y, c;›\n}",
            ),
            (
                "op-order",
                "‹ap_fixed<16, 8, AP_RND> a = in[0];¦int b = x > y ? hls::min(x, y) : 0;›",
            ),
            (
                "op-order",
                "int p[8];\nint q[8];\n‹l_a: for (int i = 0; i < 8; i++) {\np[i] = 1;\n}¦l_b: for (int j = 0; j < 8; j++) {\nq[j] = 2;\n}›",
            ),
            ("structure", "int a = «x - y|y - x»;"),
            (
                "operand-order",
                "out[«x + 1|1 + x»] = «in[0] * in[1]|in[1] * in[0]» - 3;",
            ),
            (
                "structure",
                "float a = «x * 0.1f + y * 0.2f|y * 0.2f + x * 0.1f»;",
            ),
            ("structure", "int a = «x++ + x|x + x++»;"),
            ("structure", "int a = «x - y + 1|x - 1 + y»;"),
            ("differs", "int g(int);\nout[g(«1|2»)] = «x * y|y * x»;"),
            ("effect-order", "‹float a = sqrt(x);¦int b = errno;›"),
            ("effect-order", "‹float a = std::log(x);¦int b = total;›"),
            ("effect-order", "int p[2];\n‹x[p] = 9;¦int a = p[0];›"),
            ("effect-order", "int z = 0, &r = x;\n‹r = 9;¦int a = x;›"),
            ("effect-order", "‹(y ? x : y) = 9;¦int a = x;›"),
            ("effect-order", "‹(int &)x = 9;¦int a = x;›"),
            ("effect-order", "static int s;\n‹s = 9;¦show(1);›"),
            ("effect-order", "auto g = [&] { x++; };\n‹g();¦int a = x;›"),
            ("effect-order", "ap_int<8> v;\n‹v[0] = 1;¦int a = v;›"),
            (
                "op-order",
                "‹int a /* low */ = x; // first¦float b = M_PI * y;›",
            ),
            ("op-order", "int a = 1, b = 2;\n‹a += x;¦b += y;›"),
            ("op-order", "‹printf(\"%d\", x);¦int a = x;›"),
            ("structure", "int a = 1;\n{\nint «a|b» = 2;\nshow(a);\n}"),
            ("structure", "int «total|other» = 1;\nshow(total);"),
            ("operand-order", "out[«x * 4 + y * 2|y * 2 + x * 4»] = 0;"),
            ("operand-order", "if («x == y|y == x») show(1);"),
            ("differs", "int a = «1+0xe|0xe+1»;"),
            ("effect-order", "‹exit(3);¦while (1) {}›"),
            ("effect-order", "‹float a = x * 0.1f;¦feclearexcept(1);›"),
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
            (
                "structure",
                "int p[2];\nint q[3];\n#pragma HLS array_partition variable=«p|q»",
            ),
            (
                "structure",
                "int «p|q»[2];\n#pragma HLS array_partition variable=«p|q»",
            ),
            ("value", "#pragma HLS pipeline II=«1|2»"),
            (
                "effect-order",
                "‹out[0] = x;¦if (y) {\n#pragma omp barrier\n}›",
            ),
            (
                "effect-order",
                "‹int a = x;¦for (;y;) {\n{\n#pragma HLS unroll\n}\n}›",
            ),
            (
                "differs",
                "#pragma HLS loop pipeline\n‹for (;y;) {}¦int a = x;›",
            ),
            (
                "differs",
                "#pragma HLS stream variable=in\n‹int a = in[0];¦int b = in[1];›",
            ),
            (
                "differs",
                "#pragma HLS protocol fixed\n‹int a = in[0];¦int b = out[1];›",
            ),
            (
                "op-order value",
                "#pragma HLS bind_storage variable=p\nint «p|q»[4];\nint «q|p»[8];",
            ),
            (
                "structure",
                "int «p|q»[4];\n_Pragma(\"HLS array_partition variable=p\");",
            ),
            (
                "structure",
                "int «block|cyclic»;\n#pragma HLS array_partition variable=in «block|cyclic»",
            ),
            (
                "effect-order",
                &format!("#pragma unroll\n‹{}¦{}›", looping(4), looping(8)),
            ),
            (
                "differs",
                "for (int «i|k» = 0; ; )\n#pragma unroll\nfor (;;)\nout[i] = 1;",
            ),
            ("differs", "if (x)\n#pragma HLS inline\n‹x += 1;¦y += 1;›"),
            (
                "differs",
                "if (x) {} else\n#pragma HLS inline\n‹x += 1;¦y += 1;›",
            ),
        ],
    );
}

#[test]
fn declarations_move_unless_something_depends_on_their_order() {
    check(
        str::to_owned,
        &[
            (
                "symbol-order",
                "‹int f() {\nreturn 1;\n}¦static const float t[2] = {1.0f, 2.0f};›\n",
            ),
            ("symbol-order", "‹int f(int);¦int g(int);›\n"),
            (
                "symbol-order",
                "namespace n {\n‹int f() { return 1; }¦int g() { return 2; }›\n}\n",
            ),
            (
                "symbol-order",
                "struct S {\n‹int f() { return g(); }¦int g() { return 2; }›\n};\n",
            ),
            (
                "symbol-order",
                "‹int S::f() { return 1; }¦int S::g() { return 2; }›\n",
            ),
            (
                "structure",
                "struct S {\n‹virtual int f() { return 1; }¦virtual int g() { return 2; }›\n};\n",
            ),
            ("structure", "struct S {\n‹int a;¦int b;›\n};\nint c;\n"),
            (
                "op-order",
                "struct S {\nfloat k;\nvoid f() {\n‹float a = k;¦float b = 1 - this->k;›\n}\n};\n",
            ),
            (
                "effect-order",
                "struct S {\nfloat k;\nvoid f() {\n‹float a = k;¦k = 1;›\n}\n};\n",
            ),
            (
                "effect-order",
                "int k;\nvoid S::f() {\n‹int a = k;¦int b = k + 1;›\n}\n",
            ),
            (
                "structure",
                "void p() __attribute__((constructor));\nvoid q() __attribute__((constructor));\n‹void p() {}¦void q() {}›\n",
            ),
            (
                "structure",
                "#define EARLY [[gnu::constructor]]\n‹EARLY void p() {}¦EARLY void q() {}›\n",
            ),
            (
                "structure",
                "‹__attribute__((section(\"s\"))) int p = 1;¦__attribute__((section(\"s\"))) int q = 2;›\n",
            ),
            (
                "structure",
                "#pragma hls_design top\n‹void p() {}¦void q() {}›\n",
            ),
            (
                "structure",
                "‹int p() { return __LINE__; }¦int q() { return 1; }›\n",
            ),
            (
                "differs",
                "int g(int a);\nauto h();\n‹auto h() { return 1; }¦int f() { return h(); }›\n",
            ),
            (
                "rename",
                "#define MAX(a, b) a > b ? a : b\nextern \"C\" {\nint f(int «a|c») {\nreturn «a|c»;\n}\n}\n",
            ),
            (
                "op-order",
                "#define N 4\nvoid f(int a[N]) {\n‹int x = a[N - 1];¦int y = a[0];›\n}\n",
            ),
            (
                "effect-order",
                "typedef int &out;\nvoid g(out r);\nvoid f(int v) {\n‹g(v);¦int w = v;›\n}\n",
            ),
            (
                "parameter-order float",
                "void f(«int a[4], float b[8]|float b[8], int a[4]») {\nb[0] = a[1] * «0.0|-0.0»;\n}\n",
            ),
            ("effect-order", "‹int n = 1;¦int f() {\nreturn n;\n}›\n"),
            (
                "structure",
                "int next();\n‹int a = next();¦int b = next();›\n",
            ),
            (
                "effect-order",
                "int g(long);\n‹int g(int);¦int f() {\nreturn g(1);\n}›\n",
            ),
            ("structure", "‹#include <a.h>¦#include <b.h>›\nint a;\n"),
            (
                "parameter-order",
                "void f(«int a[4], float b[8]|float b[8], int a[4]») {\nb[0] = a[1];\n}\n",
            ),
            (
                "structure",
                "#define BUMP a++\nint f() {\nint «a|b» = 1;\nBUMP;\nreturn «a|b»;\n}\n",
            ),
            (
                "rename",
                "int f(int x) {\nswitch (x) {\ncase 1: int «a|b»;\n}\n}\n",
            ),
            ("structure", "const int A = 1, B = 2;\n‹R a(A);¦R b(B);›\n"),
            (
                "effect-order",
                "int f() { return 1; }\nnamespace k {\n‹int f() { return 2; }¦int g() { return f(); }›\n}\n",
            ),
            (
                "symbol-order",
                "‹extern \"C\" int f() { return 1; }¦extern \"C\" int g() { return 2; }›\n",
            ),
            (
                "effect-order",
                "const int n = 0;\nstruct S : B {\nvoid f() {\n‹n = 1;¦int r = n;›\n}\n};\n",
            ),
            (
                "differs",
                "typedef int T;\nvoid f(int x) {\ntypedef int &T;\nT r = x;\n‹r = 1;¦int y = x;›\n}\n",
            ),
            (
                "effect-order",
                "void g(int in[2]) {\n‹int a = in[0];¦int b = in[1];›\n}\nvoid f(int s[2]) {\n#pragma HLS interface ap_fifo port=s\ng(s);\n}\n",
            ),
        ],
    );
}
