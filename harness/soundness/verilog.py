"""Netlists that yosys makes of random designs. It also proves each pair equivalent, for all time, with ABC."""

from __future__ import annotations

from pathlib import Path
from random import Random

import verilog_text
from language import Language, Mutant, output_of, run
from mutations import Mutator, Patterns

SCRIPTS = ["proc; opt", "proc -noopt", "proc; opt; techmap; opt", "proc; flatten; opt; splitnets"]
STAGE = """\
module stage(input clk, input [3:0] d, e, output reg [3:0] q);
  always @(posedge clk) q <= d - e;
endmodule
"""
PATTERNS = Patterns(
    name=rf"{verilog_text.MADE_UP_NAME}|\b[wr]\d+\b",
    fresh_name="n{}",
    taken_names=["a", "y", "clk", "wire", "logic", "bit", "stage", "s"],
    statement=r" +[a-z_\\.].*[;,]\n",
    definition=r"(?m)^  (always|stage) .*\n(?:(?:   |  \)|  end).*\n)+",
    operands=r"([\w\[\]]+)( [-+*&|^<] | == )([\w\[\]]+)",
)
MUTATOR = Mutator(PATTERNS, {"rename to a fresh name": 6, "exchange two names": 6, "rewire one use": 10})


def design(random: Random) -> str:
    registers = [f"r{number}" for number in range(3)]
    values = ["a", "b", *registers]
    lines = [f"reg [3:0] {', '.join(registers)};"]
    for number in range(12):
        x, y, z = random.choice(values[-4:]), random.choice(values), random.choice(values)
        name = f"w{number}"
        roll = random.random()
        if roll < 0.15:
            lines.append(f"wire [3:0] {name}; stage s{number}(.clk(clk), .d({x}), .e({y}), .q({name}));")
        elif roll < 0.3:
            lines.append(f"reg [3:0] {name}; always @* case ({x}[1:0]) 0: {name} = {y}; 1: {name} = {z};")
            lines.append(f"default: {name} = ~{x}; endcase")
        elif roll < 0.4:
            lines.append(f"wire [3:0] {name} = {x} < {y} ? {z} : {random.randint(0, 15)};")
        else:
            lines.append(f"wire [3:0] {name} = ({x} {random.choice('+-&|^')} {y}) {random.choice('+-^')} {z};")
        values.append(name)
    for register in registers:
        lines.append(
            f"always @(posedge clk) if ({random.choice(values)}[0]) {register} <= {random.choice(values[5:])};"
        )
    body = "\n".join([*lines, f"assign y = {' ^ '.join(values[-8:])};"])
    return f"{STAGE}module top(input clk, input [3:0] a, b, output [3:0] y);\n{body}\nendmodule\n"


class Verilog(Language):
    name = "verilog"
    suffix = ".v"

    def originals(self, folder: Path, random: Random, count: int) -> list[Path]:
        paths = [folder / f"original-{number}.v" for number in range(count)]
        for number, path in enumerate(paths):
            source = f"design-{number}.v"
            (folder / source).write_text(design(random))
            script = f"read_verilog {source}; hierarchy -top top; {SCRIPTS[number % len(SCRIPTS)]}"
            attributes = random.choice(["", "-noattr"])
            output_of("yosys", "-q", "-p", f"{script}; write_verilog {attributes} {path.name}", folder=folder)
        return paths

    def mutate(self, text: str, random: Random) -> Mutant:
        if random.random() < 0.04:
            return Mutant(verilog_text.shuffled(text, random), "shuffle everything legally")
        return MUTATOR.mutate(text, random)

    def disagreement(self, original: Path, mutant: Path) -> str | None:
        """The two start with all registers at zero. A net that is not declared is an error."""
        miter = mutant.with_suffix(".aig").name
        script = [
            f"read_verilog -sv -noautowire {path.name}; hierarchy -check -top top; "
            f"proc -norom; flatten; design -stash {side}"
            for path, side in [(original, "gold"), (mutant, "gate")]
        ]
        script += [f"design -copy-from {side} -as {side} top" for side in ["gold", "gate"]]
        script += ["miter -equiv -flatten gold gate miter; hierarchy -top miter; setundef -zero -undriven -init"]
        script += [f"techmap; dffunmap; aigmap; opt_clean; write_aiger -zinit {miter}"]
        made = run("yosys", "-q", "-p", "; ".join(script), folder=mutant.parent)
        if made.returncode != 0:
            return made.stderr[-300:] or made.stdout[-300:]
        proof = run("yosys-abc", "-c", f"read {miter}; dprove", folder=mutant.parent).stdout
        return None if "Networks are equivalent" in proof or "UNSATISFIABLE" in proof else proof[-300:]


LANGUAGE = Verilog()
