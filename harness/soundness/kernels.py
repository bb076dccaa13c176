"""Random MLIR programs for real compilers to work on. Each returns a hash of all that it computed."""

from __future__ import annotations

from random import Random

ARRAY = "memref<8xi32>"
OPERATORS = ["addi", "subi", "muli", "xori", "andi", "ori"]
# It keeps a hash of all its arguments, so the order of calls shows in the result.
MIX = """\
memref.global "private" @state : memref<1xi32> = dense<1>
func.func @mix(%x: i32) -> i32 {
  %prime = arith.constant 31 : i32
  %state = memref.get_global @state : memref<1xi32>
  %old = affine.load %state[0] : memref<1xi32>
  %scaled = arith.muli %old, %prime : i32
  %new = arith.addi %scaled, %x : i32
  affine.store %new, %state[0] : memref<1xi32>
  return %new : i32
}
"""
HELPERS = f"""\
func.func private @fill(%m: {ARRAY}) {{
  affine.for %i = 0 to 8 {{
    %x = arith.index_cast %i : index to i32
    %y = func.call @mix(%x) : (i32) -> i32
    affine.store %y, %m[%i] : {ARRAY}
  }}
  return
}}
func.func private @digest(%m: {ARRAY}) {{
  affine.for %i = 0 to 8 {{
    %x = affine.load %m[%i] : {ARRAY}
    %y = func.call @mix(%x) : (i32) -> i32
  }}
  return
}}
"""
# The kernel's two parameters are the same array.
MAIN = f"""\
func.func @main() -> i32 {{
  %m = memref.alloca() : {ARRAY}
  %x = arith.constant 12345 : i32
  func.call @fill(%m) : ({ARRAY}) -> ()
  func.call @kernel(%x, %m, %m) : (i32, {ARRAY}, {ARRAY}) -> ()
  func.call @digest(%m) : ({ARRAY}) -> ()
  %hash = func.call @mix(%x) : (i32) -> i32
  return %hash : i32
}}
"""


class Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.lines: list[str] = []

    def define(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def element(self, counters: list[str]) -> str:
        terms = [f"{counter} * {self.random.randint(1, 2)}" for counter in counters if self.random.random() < 0.8]
        subscript = " + ".join([*terms, str(self.random.randint(0, 3))])
        return f"{self.random.choice(['%a', '%b', '%own', '%lent'])}[{subscript}] : {ARRAY}"

    def block(self, values: list[str], counters: list[str], length: int) -> None:
        random = self.random
        for _ in range(length):
            roll = random.random()
            x, y = random.choice(values[-6:]), random.choice(values)
            if roll < 0.15:
                values.append(self.define(f"arith.constant {random.randint(2, 99)} : i32"))
            elif roll < 0.5:
                values.append(self.define(f"arith.{random.choice(OPERATORS)} {x}, {y} : i32"))
            elif roll < 0.68:
                values.append(self.define(f"affine.load {self.element(counters)}"))
            elif roll < 0.86:
                self.lines.append(f"affine.store {x}, {self.element(counters)}")
            elif roll < 0.93 or len(counters) == 2:
                values.append(self.define(f"func.call @mix({x}) : (i32) -> i32"))
            else:
                counter = f"%i{len(self.lines)}"
                self.lines.append(f"affine.for {counter} = 0 to 2 {{")
                self.block(list(values), [*counters, counter], 7)
                self.lines.append("}")
        for value in values[-3:]:
            self.define(f"func.call @mix({value}) : (i32) -> i32")


def program(random: Random, mix: str = MIX) -> str:
    """`%own` is an array whose address stays in the kernel, and `%lent` one that other functions see."""
    writer = Writer(random)
    writer.lines += [f"%{name} = memref.alloca() : {ARRAY}" for name in ["own", "lent"]]
    writer.lines += [f"func.call @fill(%lent) : ({ARRAY}) -> ()"]
    writer.lines += ["affine.for %k = 0 to 8 {", f"affine.store %x, %own[%k] : {ARRAY}", "}"]
    writer.block(["%x"], [], 40)
    writer.lines += ["affine.for %k = 0 to 8 {", f"%e = affine.load %own[%k] : {ARRAY}"]
    writer.lines += ["%f = func.call @mix(%e) : (i32) -> i32", "}", f"func.call @digest(%lent) : ({ARRAY}) -> ()"]
    body = "\n".join(writer.lines)
    return f"{mix}{HELPERS}func.func private @kernel(%x: i32, %a: {ARRAY}, %b: {ARRAY}) {{\n{body}\nreturn\n}}\n{MAIN}"
