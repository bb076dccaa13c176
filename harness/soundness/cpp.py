"""C++ from MLIR's EmitC and from csmith, held against g++."""

from __future__ import annotations

from pathlib import Path
from random import Random

import kernels
from execution import CSMITH_HEADERS, RunnableLanguage, csmith_program
from language import Mutant, output_of
from mutations import Mutator, Patterns

TO_EMITC = [
    # EmitC cannot pass arrays to a function.
    "--inline",
    "--lower-affine",
    "--convert-memref-to-emitc",
    "--convert-scf-to-emitc",
    "--convert-arith-to-emitc",
    "--convert-func-to-emitc",
]
DECLARE_MIX = "func.func private @mix(i32) -> i32\n"
PROLOGUE = """\
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
int32_t state = 1;
int32_t mix(int32_t x) {
  return state = state * 31 + x;
}
"""
PRINT_HASH = 'int main() {\n  printf("%d\\n", hash());\n}\n'
PATTERNS = Patterns(
    name=r"\b(v\d+|[lp]_\d+|i\d*)\b",
    fresh_name="n{}",
    taken_names=["register", "this", "EOF", "errno", "stdin", "int32_t", "mix", "printf", "func_1", "state", "g_2"],
    statement=r" +[a-zA-Z(].*;\n",
    definition=r"(?ms)^\w[^\n;]*\)\s*{\n.*?^}\n",
    operands=r"\b(\w+)( [-+*&|^<] | [=!]= )(\w+)\b",
)
MUTATOR = Mutator(PATTERNS, {"rename to a fresh name": 18})


class Cpp(RunnableLanguage):
    name = "cpp"
    suffix = ".cpp"

    def write_original(self, path: Path, random: Random, number: int) -> None:
        if number % 2 == 1:
            path.write_text(
                csmith_program(path.parent, random, "--lang-cpp", "--no-comma-operators", "--no-safe-math", "--no-divs")
            )
            return
        source = path.with_suffix(".mlir")
        source.write_text(kernels.program(random, DECLARE_MIX).replace("@main", "@hash"))
        # The conversions disagree on how an index is written.
        source.write_text(output_of("mlir-opt-19", source, *TO_EMITC).replace("!emitc.size_t", "index"))
        source.write_text(output_of("mlir-opt-19", source, "--reconcile-unrealized-casts"))
        emitted = output_of("mlir-translate-19", "--mlir-to-cpp", source)
        path.write_text(PROLOGUE + emitted[emitted.index("int32_t hash") :] + PRINT_HASH)

    def compile(self, program: Path) -> list[str | Path]:
        executable = program.with_suffix(".out")
        output_of("g++", "-w", "-Wno-narrowing", "-fwrapv", CSMITH_HEADERS, program, "-o", executable)
        return [executable]

    def mutate(self, text: str, random: Random) -> Mutant:
        return MUTATOR.mutate(text, random)


LANGUAGE = Cpp()
