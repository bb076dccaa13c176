//! Examples of Verilog and SystemVerilog, each with the kinds of difference that it must get.

use super::{check, shown};

fn in_module(body: &str) -> String {
    format!("module m(input clk, input [7:0] a, b, output [7:0] y, z);\n{body}\nendmodule\n")
}

#[test]
fn only_internal_names_may_change() {
    let net = "wire [7:0] «u|v» = a;";
    let with = |rest: &str| format!("{net}\n{rest}");
    check(
        in_module,
        &[
            (
                "rename",
                &with("assign y = «u|v»[3:0];\nstage s(.u(«u|v»));"),
            ),
            ("rename", "wire «_1_|\\x[0] »;\nassign «_1_|\\x[0] » = clk;"),
            (
                "rename",
                "(* src = \"u.v:1\" *) logic «u|v»;\nalways_comb begin\nautomatic logic «t|w» = clk;\n«u|v» = «t|w»;\nend",
            ),
            ("rename", "\\$_NOT_ «_1_|_2_» (.A(clk));"),
            (
                "rename",
                "function «_1_|_2_»;\ninput s;\n«_1_|_2_» = s;\nendfunction\nassign y = «_1_|_2_»(clk);",
            ),
            ("differs", "stage «s0|s1» (.d(a));"),
            ("differs", "wire «u|a»;"),
            ("differs", "wire u;\nwire «v|\\u »;"),
            ("differs", "wire «u|bit»;"),
            ("differs", "wire «u|before»;"),
            ("differs", "assign y = «u|v»;\nwire «u|v»;"),
            (
                "differs",
                "initial begin : p\nreg «u|v»;\nend\nassign y = «u|v»;",
            ),
            ("differs", &with("stage s(.«u|v»);")),
            ("differs", &with("stage s(.*);")),
            ("differs", &with("assign y = m.u;")),
            ("differs", &with("`define TAP u\nassign y = `TAP;")),
            ("differs", &with("`define TAP(n) n``_q")),
            ("differs", &with("assign y = `NAME_OF(«u|v»);")),
            ("differs", &with("// synthesis attribute keep of u is true")),
            ("differs", &with("(* group = \"u\" *) reg r;")),
            ("differs", &with("assign y = '{«u|v»: 1};")),
            ("differs", &format!("(* keep *) {net}")),
            ("differs", "wire «u|v» /* verilator public */;"),
            ("differs", "struct packed { logic «u|v»; } s;"),
            ("differs", "wire «u|process»;"),
            ("differs", "`KEEP\nwire «u|v»;"),
            ("differs", "stage «_1_|_2_» ();\ninitial $display(\"%m\");"),
            ("rename", "dff \\q_reg /* «_1_|_2_» */ (.D(clk));"),
            (
                "rename",
                "function «_1_|_2_»;\ninput s;\ncasez (s) // synopsys parallel_case\ndefault: «_1_|_2_» = s;\nendcase\nendfunction",
            ),
        ],
    );
}

#[test]
fn items_move_and_statements_do_not() {
    let registers = |rest: &str| format!("reg [7:0] p, q;\n{rest}");
    let clocked = |first: &str, second: &str| {
        registers(&format!(
            "‹always @(posedge clk) {first}¦always @(posedge clk) {second}›"
        ))
    };
    check(
        in_module,
        &[
            ("op-order", "‹assign y = a; // low¦stage s(.q(z));›"),
            ("op-order", "‹(* ram *) reg u;¦reg [1:0] v;›"),
            ("differs", "(* ram *)\n‹reg u;¦reg [1:0] v;›"),
            (
                "op-order",
                "‹assign y = a;¦function f;\ninput a;\nf = a;\nendfunction›",
            ),
            (
                "op-order",
                "function f(input a);\nf = a;\nendfunction\n‹assign y = f(a);¦assign z = f(b);›",
            ),
            (
                "effect-order",
                "reg n;\nfunction f(input a);\nf = n++;\nendfunction\n‹assign y = f(a);¦assign z = f(b);›",
            ),
            (
                "op-order",
                &registers("‹initial p = 0;¦always @(posedge clk) p <= p + 1;›"),
            ),
            (
                "effect-order",
                &registers("‹initial p = 1;¦always @(posedge p) q <= 1;›"),
            ),
            (
                "effect-order",
                &registers("‹initial p = 1;¦initial q = p;›"),
            ),
            (
                "effect-order",
                &(clocked("p = a;", "q <= y;") + "\nassign y = p;"),
            ),
            ("op-order", "‹wire u;¦reg [1:0] v;›"),
            ("differs", "‹wire [7:0] u;¦assign u = a;›"),
            ("effect-order", "‹localparam W = 1;¦wire [W:0] u;›"),
            ("effect-order", "‹parameter V = 1;¦parameter W = 2;›"),
            ("effect-order", "‹assign u = clk;¦always @(u) begin end›"),
            ("effect-order", "‹assign y = $random;¦assign z = $random;›"),
            ("op-order", &clocked("p <= q;", "q <= p;")),
            ("op-order", &clocked("p[0] <= a;", "p[7:1] <= b;")),
            ("effect-order", &clocked("p[1] <= a;", "p[7:1] <= b;")),
            ("effect-order", &clocked("p[a] <= 1;", "p[2] <= 0;")),
            ("effect-order", &clocked("p = a;", "q <= p;")),
            ("effect-order", &clocked("$display(a);", "$display(b);")),
            ("effect-order", &clocked("bump(p);", "q <= p;")),
            (
                "op-order",
                &registers("‹always @* p = a;¦always_comb q = b;›"),
            ),
            (
                "effect-order",
                &registers("always @(posedge clk) begin\n‹p <= a;¦q <= b;›\nend"),
            ),
            (
                "differs",
                &registers("always @* if (clk) «p = a; else p = b;|p = b; else p = a;»"),
            ),
            ("structure", "‹`ifdef A¦assign y = a;›\n`endif"),
            ("structure", "‹// synthesis translate_off¦assign y = a;›"),
            ("structure", "‹defparam s.W = 1;¦defparam s.W = 2;›"),
            (
                "effect-order",
                &registers("‹always @* if (clk) p = q;¦always @* if (clk) q = p;›"),
            ),
            (
                "effect-order",
                &registers("‹always @(a) p = a;¦always @(a) q = y;›"),
            ),
            (
                "effect-order",
                &registers("wire w = p;\n‹initial p = 1;¦initial q = w;›"),
            ),
            (
                "effect-order",
                &registers("wire w = p;\n‹initial p = 1;¦always @(posedge w) q <= 1;›"),
            ),
            ("op-order", &registers("‹initial p = 1;¦initial q = 2;›")),
            (
                "differs",
                "`ifndef SIM\n(* keep *)\n`endif\n‹wire u;¦wire v;›",
            ),
            ("differs", "`ONLY_IN_TESTS\n‹assign y = 1;¦assign z = 1;›"),
            (
                "effect-order",
                "function f(input x);\nreg s;\nbegin f = s; s = x; end\nendfunction\n‹assign y = f(a);¦assign z = f(b);›",
            ),
        ],
    );
}

#[test]
fn operands_and_named_connections_commute() {
    check(
        in_module,
        &[
            (
                "operand-order",
                "assign y = «a[0] & ~b[1] & clk|clk & a[0] & ~b[1]»;",
            ),
            ("operand-order", "assign y = clk ? («a + b|b + a») - 1 : 0;"),
            ("operand-order", "always @(posedge clk) y <= «a ^ b|b ^ a»;"),
            (
                "operand-order",
                "stage #(«.V(1), .W(2)|.W(2), .V(1)») s(«.d(a), .q(y)|.q(y), .d(a)»);",
            ),
            ("structure", "stage s(«.d(a), .q(y)|.d(y), .q(a)»);"),
            ("structure", "stage s(«a, y|y, a»);"),
            ("differs", "assign y = «a + b|b + a» * 2;"),
            ("differs", "assign y = 1 - «a + b|b + a»;"),
            ("differs", "assign y = {«a, b|b, a»};"),
            ("differs", "assign y = «a < b|b < a»;"),
            ("differs", "assign y = «f(a) && clk|clk && f(a)»;"),
            (
                "operand-order",
                "assign y = «a|b» &(* src = \"f:1\" *) «b|a»;",
            ),
            ("operand-order", "always @* if («a & b|b & a») y = 1;"),
            ("structure", "assign y = «a * b|a*b»;"),
        ],
    );
}

#[test]
fn modules_move_and_ports_do_not() {
    let inner = "module n(«input a, output q|output q, input a»);\nassign q = a;\nendmodule\n";
    check(
        str::to_owned,
        &[
            (
                "rename",
                "module m;\nwire = ;\nendmodule\nmodule n;\nwire «u|v»;\nendmodule\n",
            ),
            (
                "differs",
                "module m;\nwire = s.u ) ;\nendmodule\nmodule n;\nwire «u|v»;\nendmodule\n",
            ),
            (
                "symbol-order",
                "‹module m;\nendmodule¦module n;\nendmodule›\n",
            ),
            ("structure", "‹`timescale 1ns/1ps¦module n;\nendmodule›\n"),
            (
                "structure",
                "‹module m;\n`define A\nendmodule¦module n;\nendmodule›\n",
            ),
            (
                "effect-order",
                "module m(a);\n‹input a;¦wire a;›\nendmodule\n",
            ),
            ("structure", "module m(«a|b»);\ninput «a|b»;\nendmodule\n"),
            (
                "parameter-order",
                &format!("{inner}{}", in_module("n s(«.a(a), .q(y)|.q(y), .a(a)»);")),
            ),
            (
                "parameter-order",
                &format!("{inner}{}", in_module("n s(«a, y|y, a»);")),
            ),
            (
                "differs",
                "module n;\nwire «u|v»;\nendmodule\nmodule m;\nn s();\nwire w = s.u;\nendmodule\n",
            ),
            (
                "differs",
                "module n;\nwire «u|v»;\nendmodule\nbind n check c(.d(u));\n",
            ),
            ("differs", "module m;\nwire «u|v» = ;\nendmodule\n"),
            (
                "structure",
                "‹// ----- 8< ----- FILE \"n.sv\" ----- 8< -----¦module n;\nendmodule›\n",
            ),
            (
                "rename",
                "module m;\nn s(.*);\nendmodule\nmodule n;\nwire «u|v»;\nendmodule\n",
            ),
        ],
    );
}

#[test]
fn one_added_net_is_shown_by_itself_among_renumbered_ones() {
    let body = "wire «_1_|_2_», «_2_|_3_»;\n«|wire _1_;\n»assign «_1_|_2_» = a[0] & b[0];\nassign «_2_|_3_» = «_1_|_2_» | b[1];";
    assert_eq!(
        shown(&in_module(body)),
        ["in m, `wire` is on the right only", "- | 3 wire _1_;"]
    );
}

#[test]
fn the_line_in_which_a_long_item_differs_is_shown() {
    let rows = shown(&in_module("stage #(\n.W(1))\n«u1|u2» (.d(a));"));
    assert_eq!(
        rows[1..],
        ["2 stage #( | 2 stage #(", "4 u1 (.d(a)); | 4 u2 (.d(a));"]
    );
}
