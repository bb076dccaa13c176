"""Holds `samebits diff` against independent oracles, on mutations of real compilers' outputs.

The oracle must accept every pair that samebits calls equivalent. It also sees some of the other pairs, and must
refuse at least one of them, since an oracle that accepts everything proves nothing.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

from language import Language, run

# Each is a module beside this file, with an instance of Language called LANGUAGE.
LANGUAGES = ["mlir", "cpp", "llvm", "verilog"]
PAIRS_FOR_AN_ORIGINAL = 50
FEWEST_ORIGINALS = 3
# Of the pairs that are not called equivalent, the oracle sees this many at first, and then one in ten.
CONTROLS_IN_FULL = 30
# With fewer pairs called equivalent than this share, the trial says too little.
LEAST_SHARE_EQUIVALENT = 0.25


@dataclass
class Pair:
    original: Path
    mutant: Path
    mutation: str
    is_called_equivalent: bool = False
    disagreement: str | None = None


def make_pairs(language: Language, folder: Path, count: int, random: Random) -> list[Pair]:
    wanted = max(FEWEST_ORIGINALS, math.ceil(count / PAIRS_FOR_AN_ORIGINAL))
    originals = language.originals(folder, random, wanted)
    texts = {original: original.read_text() for original in originals}
    pairs: list[Pair] = []
    while len(pairs) < count:
        original = random.choice(originals)
        mutant = language.mutate(texts[original], random)
        if mutant.text != texts[original]:
            path = folder / f"mutant-{len(pairs)}{language.suffix}"
            path.write_text(mutant.text)
            pairs.append(Pair(original, path, mutant.mutation))
    return pairs


def classify(samebits: Path, pair: Pair) -> None:
    done = run(samebits, "diff", "--json", pair.original, pair.mutant)
    if done.returncode != 1:
        raise RuntimeError(f"samebits diff {pair.original} {pair.mutant}: status {done.returncode}: {done.stderr}")
    pair.is_called_equivalent = json.loads(done.stdout)["equivalent"]


def try_language(language: Language, samebits: Path, folder: Path, count: int, seed: int) -> bool:
    """Prints the figures and every disagreement, and says whether the language passed."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pairs = make_pairs(language, folder, count, Random(seed))

    def ask_oracle(pair: Pair) -> None:
        pair.disagreement = language.disagreement(pair.original, pair.mutant)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda pair: classify(samebits, pair), pairs))
        equivalent = [pair for pair in pairs if pair.is_called_equivalent]
        others = [pair for pair in pairs if not pair.is_called_equivalent]
        controls = others[:CONTROLS_IN_FULL] + others[CONTROLS_IN_FULL::10]
        list(pool.map(ask_oracle, equivalent + controls))

    unsound = [pair for pair in equivalent if pair.disagreement]
    refused = [pair for pair in controls if pair.disagreement]
    print(
        f"{language.name}: {len(pairs)} pairs from {len({pair.original for pair in pairs})} programs, "
        f"{len(equivalent)} called equivalent, {len(unsound)} disagreements; "
        f"the oracle refused {len(refused)} of {len(controls)} others"
    )
    called_equivalent = Counter(pair.mutation for pair in equivalent)
    for mutation, total in sorted(Counter(pair.mutation for pair in pairs).items()):
        print(f"  {called_equivalent[mutation]:5} of {total:5}  {mutation}")
    for pair in unsound:
        print(f"UNSOUND ({pair.mutation}): {pair.original} {pair.mutant}: {pair.disagreement}")
    is_meaningful = bool(refused) and len(equivalent) >= LEAST_SHARE_EQUIVALENT * len(pairs)
    if not is_meaningful:
        print("INCONCLUSIVE: too few pairs were called equivalent, or the oracle refused none of the others")
    return is_meaningful and not unsound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samebits", type=Path)
    parser.add_argument("folder", type=Path, help="where the pairs are kept, in a new folder for each language")
    parser.add_argument("--pairs", type=int, default=2500, help="for each language")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--language", choices=LANGUAGES, action="append", help="by default, all")
    options = parser.parse_args()
    passed = [
        try_language(
            importlib.import_module(name).LANGUAGE,
            options.samebits.resolve(),
            options.folder.resolve() / name,
            options.pairs,
            options.seed,
        )
        for name in options.language or LANGUAGES
    ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
