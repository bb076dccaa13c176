"""LLVM IR that clang and opt make of csmith's programs, held against lli."""

from __future__ import annotations

from pathlib import Path
from random import Random

import llvm_text
from execution import CSMITH_HEADERS, RunnableLanguage, csmith_program
from language import Mutant, output_of
from mutations import Mutator, Patterns

PIPELINES = [
    "globaldce",
    "mem2reg",
    "function(sroa,early-cse,simplifycfg,loop-rotate)",
    "function(sroa,gvn,instsimplify)",
]
PATTERNS = Patterns(
    name=r"(?<=[%\n])v\d+\b",
    fresh_name="n{}",
    taken_names=["v0", "0", "struct.S0", "1a"],
    statement=r"  [%a-z].*[^\[]\n",
    definition=r"(?m)^v\d+:\n(?:  .*\n)+|^declare .*\n|^@.*\n",
    operands=r"(%v\d+|\[ [^\[\]]* \])(, )(%v\d+|-?\d+\b|\[ [^\[\]]* \])",
)
MUTATOR = Mutator(PATTERNS, {"rename to a fresh name": 18, "exchange two names": 14, "swap two definitions": 12})


class Llvm(RunnableLanguage):
    name = "llvm"
    suffix = ".ll"

    def write_original(self, path: Path, random: Random, number: int) -> None:
        source = path.with_suffix(".c")
        source.write_text(csmith_program(path.parent, random))
        options = ["-w", "-O1", "-Xclang", "-disable-llvm-passes", CSMITH_HEADERS]
        output_of("clang-19", *options, "-S", "-emit-llvm", source, "-o", path)
        path.write_text(output_of("opt-19", "-S", f"-passes={PIPELINES[number % len(PIPELINES)]}", path))

    def compile(self, program: Path) -> list[str | Path]:
        return ["lli-19", "-O0", program]

    def mutate(self, text: str, random: Random) -> Mutant:
        roll = random.random()
        if roll < 0.04:
            return Mutant(llvm_text.renumbered(text, random), "renumber everything")
        if roll < 0.08:
            return Mutant(llvm_text.shuffled(text, random), "shuffle everything legally")
        if roll < 0.12:
            return Mutant(MUTATOR.swap_statements(text, random), "swap two statements, and keep their numbers")
        # Edits need names, since numbers have to rise.
        return MUTATOR.mutate(llvm_text.with_names(text), random)


LANGUAGE = Llvm()
