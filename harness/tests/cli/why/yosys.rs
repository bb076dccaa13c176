//! The command at fault in a script of Debian's yosys.

use super::assert_lacks_only_a_source_line;
use crate::support::Project;

const FIFO: &str = "module fifo(input clk, push, pop, input [7:0] in, output reg [7:0] out);
  reg [7:0] slots [0:5];
  reg [2:0] head, tail;
  always @(posedge clk) begin
    if (push) begin
      slots[tail] <= in;
      tail <= tail == 5 ? 0 : tail + 1;
    end
    if (pop) head <= head == 5 ? 0 : head + 1;
    out <= slots[head];
  end
endmodule
";

const GATES: &str = "module gates(input a, b, output x, y);
  assign x = a & b;
  assign y = a ^ b;
endmodule
";

/// The host's yosys on two native targets. Each has its own `mark.v`, which leaves only an attribute
/// that differs on an AND, and its own `map.v`, which makes another constant of an XOR.
fn with_own_maps(pipelines: &str) -> Project {
    let project = Project::empty();
    let maps = r#"(* techmap_celltype = "$KIND" *) module map(input A, B, output Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  BODY
endmodule
"#;
    let map = |kind: &str, body: &str| maps.replace("KIND", kind).replace("BODY", body);
    let config = format!(
        r#"version: 1
targets: [{{ name: one, from: x86_64, flags: [-DN=0] }}, {{ name: two, from: x86_64, flags: [-DN=1] }}]
build:
  script: 'for name in mark map; do "$CC" -E -P -x c $name.in -o "$BUILD_DIR/$name.v"; done'
  inputs: [mark.in, map.in]
tools: {{ yosys: /usr/bin/yosys }}
corpus: [gates.v]
pipelines:
{pipelines}
"#
    );
    project
        .write("samebits.yaml", config)
        .write("mark.in", map("and", "(* mark = N *) gate g(A, B, Y);"))
        .write("map.in", map("xor", "assign Y = N;"))
        .write("gates.v", GATES);
    project
}

#[test]
fn the_command_whose_difference_reaches_the_output_is_named() {
    let project = with_own_maps(
        "  p: yosys {input} -s first.ys -qp 'techmap -map {build}/mark.v; stat' -p 'techmap -map {build}/map.v;;' -b 'verilog -noattr' -o out.v",
    );
    project.write("first.ys", "# Any order\nhierarchy -top gates\nproc; opt\n");
    let ran = project.why(&["p::"]).exits(1);
    let answer = ran.json();
    let course = answer["course"].as_array().unwrap();
    let line = |index: usize| course[index].as_str().unwrap();
    assert!(
        line(0).starts_with("it starts in `techmap -map {build}/map.v`"),
        "{answer}"
    );
    assert!(line(1).contains("mark.v") && line(1).ends_with("does not reach the output"));
    assert_eq!(
        answer["command"],
        "yosys -q -p 'read_rtlil design.il; techmap -map {build}/map.v; write_rtlil'"
    );
    let reduced = answer["reduced"].as_str().unwrap();
    assert!(reduced.contains("$xor") && !reduced.contains("cell \\gate"));
    assert_lacks_only_a_source_line(&answer);
}

#[test]
fn a_failure_is_traced_into_a_macro_and_a_tcl_script_gets_a_note() {
    let project = with_own_maps(
        "  macro: { corpus: [flow.ys], run: 'yosys -q {input}' }\n  tcl: yosys -q {input} -c flow.tcl",
    );
    let design = "module spare;\nendmodule\nmodule top;\n  absent a();\nendmodule\n";
    let script = format!("read_verilog <<EOT\n{design}EOT\nsynth -top top\n");
    project.write("flow.ys", script);
    let answer = project.why(&["macro"]).exits(1).says("in `synth`)").json();
    assert_eq!(answer["pass"], "hierarchy", "{answer}");
    assert!(!answer["reduced"].as_str().unwrap().contains("spare"));

    project.write(
        "flow.tcl",
        "yosys hierarchy -top gates\nyosys techmap -map $::env(MAP)\nyosys write_verilog\n",
    );
    project.edit(
        "samebits.yaml",
        "corpus: [gates.v]",
        "corpus: [gates.v]\nenv: { MAP: '{build}/map.v' }",
    );
    let answer = project
        .why(&["tcl"])
        .exits(1)
        .says("no pass is named: a Tcl")
        .json();
    assert!(answer["pass"].is_null());
    assert!(!answer["reduced"].as_str().unwrap().contains("a & b"));
}

mod needs_cross {
    use super::*;

    #[test]
    #[ignore = "fetches yosys for two targets, and takes a minute"]
    fn memory_memx_is_named_alone_and_inside_a_macro() {
        let mut project = Project::empty();
        project.share_cache();
        let config = "version: 1
targets: [x86_64, aarch64]
packages: [yosys]
tools: { yosys: '{sysroot}/usr/bin/yosys' }
corpus: [fifo.v]
pipelines:
  alone: yosys -q -p 'read_verilog {input}; proc; opt; memory_memx; opt_clean; write_verilog out.v'
  macro: yosys {input} -p 'hierarchy -top fifo' -p 'prep -memx' -q -o out.v
";
        project.write("samebits.yaml", config).write("fifo.v", FIFO);
        for case in ["alone", "macro"] {
            let answer = project.why(&[case]).exits(1).json();
            assert_eq!(answer["pass"], "memory_memx", "{answer}");
            assert_eq!(
                answer["command"],
                "yosys -q -p 'read_rtlil design.il; memory_memx; write_rtlil'"
            );
            assert_lacks_only_a_source_line(&answer);
        }
    }
}
