"""Tries `samebits diff` on renumbered, shuffled and rewired copies of what clang and yosys make of real sources."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import llvm_text
import verilog_text
from language import run

CLANG_OPTIONS = [["-O0"], ["-O2"], ["-O1", "-g"], ["-O2", "-fno-discard-value-names"]]
YOSYS_SCRIPTS = ["proc; opt; memory -nomap; opt_clean", "synth -noabc"]
# Smaller outputs have too little to shuffle.
FEWEST_LINES = 60


@dataclass(frozen=True)
class Edit:
    name: str
    apply: Callable[[str, Random], str | None]
    # The least and the greatest share of the copies that may be called equivalent.
    bounds: tuple[float, float]


@dataclass(frozen=True)
class Compiler:
    name: str
    sources: str
    suffix: str
    # From a source, the path of its output and its number, the command that compiles it.
    compile: Callable[[Path, Path, int], list[str | Path]]
    # The command that checks that a copy is still valid.
    check: Callable[[Path], list[str | Path]]
    edits: list[Edit]


def clang(source: Path, output: Path, number: int) -> list[str | Path]:
    options = CLANG_OPTIONS[number % len(CLANG_OPTIONS)]
    return ["clang-19", "-w", *options, f"-I{source.parent.parent}", "-S", "-emit-llvm", source, "-o", output]


def yosys(source: Path, output: Path, number: int) -> list[str | Path]:
    script = YOSYS_SCRIPTS[number % len(YOSYS_SCRIPTS)]
    return ["yosys", "-q", "-f", "verilog -sv", "-p", f"hierarchy -check -auto-top; {script}", "-o", output, source]


COMPILERS = [
    Compiler(
        "clang",
        "*.c",
        ".ll",
        clang,
        lambda copy: ["llvm-as-19", "--disable-output", copy],
        [
            Edit("renumbered", llvm_text.renumbered, (0.99, 1)),
            Edit("shuffled", llvm_text.shuffled, (0.95, 1)),
            Edit("rewired", llvm_text.rewired, (0, 0)),
        ],
    ),
    Compiler(
        "yosys",
        "*.v",
        ".v",
        yosys,
        lambda copy: ["yosys", "-q", "-f", "verilog -noautowire -defer", "-p", "", copy],
        [
            Edit("renumbered", verilog_text.renumbered, (0.99, 1)),
            Edit("shuffled", verilog_text.shuffled, (0.95, 1)),
            Edit("rewired", verilog_text.rewired, (0, 0)),
        ],
    ),
]


def compile_some(compiler: Compiler, sources: Path, folder: Path, count: int) -> list[Path]:
    """It passes over sources that do not compile by themselves, and outputs with nothing to rewire."""
    candidates = sorted(sources.rglob(compiler.sources))
    Random(1).shuffle(candidates)
    outputs: list[Path] = []
    for source in candidates:
        output = folder / f"{len(outputs)}-{source.stem}{compiler.suffix}"
        if run(*compiler.compile(source, output, len(outputs))).returncode != 0:
            continue
        text = output.read_text()
        if text.count("\n") >= FEWEST_LINES and compiler.edits[-1].apply(text, Random(1)):
            outputs.append(output)
        if len(outputs) == count:
            return outputs
    raise SystemExit(f"only {len(outputs)} of the files in {sources} give an output, and {count} are needed")


def try_edit(samebits: Path, compiler: Compiler, edit: Edit, outputs: list[Path]) -> bool:
    def is_called_equivalent(output: Path) -> bool:
        copy = output.with_suffix(f".{edit.name}{compiler.suffix}")
        text = output.read_text()
        for attempt in range(20):
            copy.write_text(edit.apply(text, Random(attempt)) or text)
            if copy.read_text() != text and run(*compiler.check(copy)).returncode == 0:
                return bool(json.loads(run(samebits, "diff", "--json", output, copy).stdout)["equivalent"])
        raise SystemExit(f"cannot make a valid {copy}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = list(pool.map(is_called_equivalent, outputs))
    print(f"  {edit.name}: {sum(answers)} of {len(answers)} called equivalent")
    least, greatest = edit.bounds
    for output, answer in zip(outputs, answers, strict=True):
        if answer != (greatest > 0):
            print(f"    {output}")
    return least <= sum(answers) / len(answers) <= greatest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samebits", type=Path)
    parser.add_argument("folder", type=Path, help="where the outputs and their copies are kept")
    parser.add_argument("sources", type=Path, help="a folder with C files and Verilog designs, at any depth")
    parser.add_argument("--c-files", type=int, default=200)
    parser.add_argument("--designs", type=int, default=30)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    passed = True
    for compiler, count in zip(COMPILERS, [options.c_files, options.designs], strict=True):
        if count > 0:
            outputs = compile_some(compiler, options.sources, options.folder, count)
            lines = sum(output.read_text().count("\n") for output in outputs)
            print(f"{compiler.name}: {count} outputs, {lines} lines")
            for edit in compiler.edits:
                passed &= try_edit(options.samebits.resolve(), compiler, edit, outputs)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
