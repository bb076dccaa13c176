//! Examples of C++ in which names change, and in which macros may give a name or an order a meaning.

use super::check;
use super::cpp::in_function;

#[test]
fn a_renaming_must_compile_and_bind_as_before() {
    check(
        in_function,
        &[
            ("rename", "int «a|b» = 1, «b|a» = «a|b» + 1;\nshow(«b|a»);"),
            (
                "rename",
                "CData /*3:0*/ «__Vtemp_1|__Vtemp_2»;\n«__Vtemp_1|__Vtemp_2» = (IData)(x);",
            ),
            (
                "rename",
                "int «a|b» = 1;\nif (int «c|d» = «a|b») show(«c|d»); else do «a|b»--; while («a|b»);",
            ),
            (
                "rename",
                "int «a|b» = 1;\nundeclared(«a|b», point.a, n::a);",
            ),
            ("differs", "int «a|register» = x;"),
            ("differs", "int «a|typeid» = x;"),
            ("differs", "int «a|EOF» = x;"),
            ("differs", "int «a|errno» = x;"),
            ("differs", "int «a|__asm» = x;"),
            ("differs", "int a = 1;\nint «b|a» = 2;"),
            ("differs", "int «a|x» = 1;"),
            ("differs", "for (int i = 0; ; ) {\nint «a|i» = 1;\n}"),
            ("differs", "int «a|int32_t» = 1;\nint32_t b = 2;"),
            ("differs", "int «a|T» = 1;\nT b = 2;"),
            ("differs", "int «a|sqrt» = 1;\nout[0] = sqrt(x);"),
            ("differs", "int a = 1;\n{\nint «a|b» = a;\n}"),
            ("differs", "extern int «a|b»;\nshow(«a|b»);"),
            ("differs", "int «a|b» = 1;\nap_int<8> v(a);"),
            ("differs", "int «a|b» = 1;\nasm(\"inc a\");"),
            ("differs", "int «a|b» = 1;\nfor (int v : {1}) show(a);"),
            ("differs", "int «a|b» = 1;\n#ifdef A\nshow(a);\n#endif\n"),
            ("differs", "«first|second»: for (;;) {}"),
        ],
    );
}

#[test]
fn ports_and_what_pragmas_mention_keep_their_names() {
    let top = |before: &str, pragma: &str| {
        format!("{before}\nvoid top(int «a|c», int b) {{\n{pragma}\nb = «a|c»;\n}}\n")
    };
    check(
        str::to_owned,
        &[
            ("rename", &top("", "#pragma HLS inline")),
            ("rename", &top("void top(int «a|c», int b);", "")),
            ("differs", "void black_box(int «a|c»);\n"),
            ("differs", &top("", "DIRECTIVE(HLS interface port=return);")),
            (
                "differs",
                &top("", "#pragma HLS INTERFACE ap_ctrl_none port=return"),
            ),
            ("differs", &top("", "#pragma HLS alias ports=b,a")),
            (
                "differs",
                &top("", "_Pragma(\"HLS interface port=return\");"),
            ),
            ("differs", &top("#pragma hls_design top", "")),
            (
                "differs",
                &top(
                    "#define PRAGMA(text) _Pragma(#text)",
                    "PRAGMA(HLS interface port=b);",
                ),
            ),
            ("differs", &top("template <int c>", "")),
            (
                "differs",
                "struct S {\nint k;\nS(int «a|b») : k(a) {}\n};\n",
            ),
            ("differs", &top("component", "")),
            ("differs", &top("", "PORTS(1);")),
            (
                "differs",
                &top("#pragma hls_design top\nvoid top(int, int);", ""),
            ),
            (
                "differs",
                &top("#pragma hls_design top\n#pragma GCC diagnostic push", ""),
            ),
            (
                "differs",
                "auto f(int «a|b») -> decltype(a);\nauto f(int a) -> decltype(a) { return a; }\n",
            ),
        ],
    );
}

#[test]
fn a_macro_is_a_barrier_unless_it_is_plain_arithmetic() {
    let with = |head: &str, body: &str| format!("{head}\nvoid f(int x, int y) {{\n{body}\n}}\n");
    let maximum =
        "#define N 4 // lanes\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define REAL float";
    check(
        str::to_owned,
        &[
            (
                "rename",
                &with(maximum, "int «u|v» = MAX(x, N);\ny = MAX(«u|v», 1);"),
            ),
            (
                "op-order",
                &with(maximum, "‹REAL u = MAX(x, N);¦int v = y;›"),
            ),
            (
                "effect-order",
                &with(maximum, "‹MAX(x, y) = 1;¦int v = y;›"),
            ),
            ("rename", &with("", "TRACE(\"entered\"; );\nint «u|v» = x;")),
            (
                "differs",
                &with("#define TWO 1 + 1", "y = «x * TWO|TWO * x»;"),
            ),
            (
                "differs",
                &with("#define STEP(a) a++", "‹int u = STEP(x);¦int v = x;›"),
            ),
            (
                "differs",
                &with(
                    "#define N 4\n#undef N\n#define N x++",
                    "‹int u = N;¦int v = x;›",
                ),
            ),
            ("differs", &with("#define u w", "int «u|v» = 1;")),
            (
                "differs",
                &with("#define NAME(n) u##n", "int «u1|v1» = 1;\nNAME(1) = 2;"),
            ),
            (
                "differs",
                &with("#define if(c) while (c)", "‹if (x) {}¦int v = y;›"),
            ),
            (
                "differs",
                &with("", "int «u|v» = 1;\ny = offsetof(S, «u|v»);"),
            ),
            ("differs", &with("", "int «u|v» = 1;\nassert(«u|v»);")),
            ("differs", &with("", "int «u|v» = 1;\nPRINT(«u|v»);")),
            (
                "differs",
                &with("#include \"trace.h\"", "int «u|v» = 1;\ntrace(«u|v»);"),
            ),
            ("differs", &with("", "‹CLOCK_EDGE;¦int v = y;›")),
            ("differs", &with("", "‹int u = NEXT;¦int v = y;›")),
            ("differs", &with("", "REPEAT(3)\n‹x++;¦y++;›")),
            (
                "differs",
                &with("", "{\nBIND(y, x);\n‹y = 1;¦int v = x;›\n}"),
            ),
            ("differs", &with("", "int «u|v» = 1;\ny = u\\\n1;")),
            ("differs", &with("", "if (x) { RETURN «x|y»; }")),
            ("differs", &with("", "if (x) { when_debugging «x|y» = 1; }")),
        ],
    );
}
