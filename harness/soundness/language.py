"""What the soundness trial needs to know of one language."""

from __future__ import annotations

import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from random import Random

# An altered program can loop for ever.
SECONDS_FOR_A_PROGRAM = 60


@dataclass(frozen=True)
class Mutant:
    text: str
    # What was done to the original, such as "swap two lines".
    mutation: str


class Language(ABC):
    """Nothing here may share code or knowledge with samebits, or the two could be wrong together."""

    name: str
    suffix: str

    @abstractmethod
    def originals(self, folder: Path, random: Random, count: int) -> list[Path]:
        """Has real compilers write up to `count` programs into `folder`. The oracle accepts each of them."""

    @abstractmethod
    def mutate(self, text: str, random: Random) -> Mutant:
        """Renames, moves or rewires something, often without asking whether that is harmless."""

    @abstractmethod
    def disagreement(self, original: Path, mutant: Path) -> str | None:
        """Asks the oracle. Says why the mutant does not compile or behaves otherwise; None if it is the same."""


def run(*command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """A program that runs out of time gets the status 124, as it would from timeout(1)."""
    try:
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=SECONDS_FOR_A_PROGRAM
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", "out of time")


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    """For a program that must succeed."""
    done = run(*command, folder=folder)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}: {done.stderr[-2000:]}")
    return done.stdout
