"""MLIR as mlir-opt prints it at several levels, held against mlir-cpu-runner."""

from __future__ import annotations

from pathlib import Path
from random import Random

import kernels
from execution import RunnableLanguage
from language import Mutant, output_of
from mutations import Mutator, Patterns

TO_LLVM = [
    "--lower-affine",
    "--convert-scf-to-cf",
    "--finalize-memref-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
PIPELINES = [
    ["--cse"],
    ["--affine-loop-unroll=unroll-factor=2", "--canonicalize"],
    ["--mlir-print-op-generic"],
    ["--lower-affine", "--canonicalize"],
    ["--lower-affine", "--convert-scf-to-cf", "--cse"],
    [*TO_LLVM, "--canonicalize", "--cse"],
]
PATTERNS = Patterns(
    name=r"%[\w-]+",
    fresh_name="%n{}",
    taken_names=["%arg0", "%0", "%alloca", "%1a"],
    statement=r' {4,}[%"a-z].*[^{]\n',
    definition=r'(?ms)^  "?(func|llvm)\.func.*?^  }[^\n]*\n',
    operands=r"([%d]\w+(?: \* \d+)?)(, | \+ )([%d]\w+(?: \* \d+)?)",
)
MUTATOR = Mutator(PATTERNS, {"rename to a fresh name": 18})


class Mlir(RunnableLanguage):
    name = "mlir"
    suffix = ".mlir"

    def write_original(self, path: Path, random: Random, number: int) -> None:
        path.write_text(kernels.program(random))
        path.write_text(output_of("mlir-opt-19", path, *PIPELINES[number % len(PIPELINES)]))

    def compile(self, program: Path) -> list[str | Path]:
        lowered = program.with_suffix(".lowered")
        output_of("mlir-opt-19", program, *TO_LLVM, "-o", lowered)
        return ["mlir-cpu-runner-19", lowered, "--entry-point-result=i32"]

    def mutate(self, text: str, random: Random) -> Mutant:
        return MUTATOR.mutate(text, random)


LANGUAGE = Mlir()
