"""What the languages share whose oracle compiles a program and runs it."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from random import Random

from language import Language, output_of, run

CSMITH_HEADERS = "-I/usr/include/csmith"
# Some of csmith's programs never end.
SECONDS_FOR_AN_ORIGINAL = "1"


class RunnableLanguage(Language):
    def __init__(self) -> None:
        self.expected: dict[Path, str] = {}

    @abstractmethod
    def write_original(self, path: Path, random: Random, number: int) -> None:
        """Has a real compiler write a program to `path`."""

    @abstractmethod
    def compile(self, program: Path) -> list[str | Path]:
        """Returns the command that runs `program`. Raises RuntimeError if it does not compile."""

    def originals(self, folder: Path, random: Random, count: int) -> list[Path]:
        while len(self.expected) < count:
            path = folder / f"original-{len(self.expected)}{self.suffix}"
            self.write_original(path, random, len(self.expected))
            done = run("timeout", SECONDS_FOR_AN_ORIGINAL, *self.compile(path))
            if done.returncode == 0 and done.stdout:
                self.expected[path] = done.stdout
        return list(self.expected)

    def disagreement(self, original: Path, mutant: Path) -> str | None:
        try:
            done = run(*self.compile(mutant))
        except RuntimeError as error:
            return str(error)
        if done.returncode != 0 or done.stdout != self.expected[original]:
            return f"it ends with status {done.returncode} and prints {done.stdout[-100:]!r}"
        return None


def csmith_program(folder: Path, random: Random, *options: str) -> str:
    """A small random C program that prints a hash of its globals."""
    limits = ["--max-funcs", "3", "--max-block-depth", "3", "--max-expr-complexity", "3", "--max-array-dim", "2"]
    while True:
        # It leaves a file in the current folder.
        text = output_of("csmith", "--seed", str(random.getrandbits(31)), "--concise", *limits, *options, folder=folder)
        if 100 < text.count("\n") < 400:
            return text
