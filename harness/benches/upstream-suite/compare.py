"""Holds samebits's native results against real lit's, and lists its findings by kind.

usage: compare.py LIT.json SAMEBITS.json
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path


def main() -> int:
    lit, report = (json.loads(Path(path).read_text(encoding="utf-8")) for path in sys.argv[1:3])
    theirs = {test["name"].split(" :: ")[1]: test["code"].lower() for test in lit["tests"]}
    theirs = {name: code for name, code in theirs.items() if name.endswith(".mlir")}
    ours = {case["id"].split("::")[1]: case["targets"]["x86_64"]["result"] for case in report["cases"]}
    print(f"lit: {dict(Counter(theirs.values()))}\nsamebits: {dict(Counter(ours.values()))}")
    unequal = [name for name in sorted(theirs.keys() | ours.keys()) if theirs.get(name) != ours.get(name)]
    for name in unequal:
        print(f"unequal: {name}: lit has {theirs.get(name)}, and samebits {ours.get(name)}")

    kinds = defaultdict(list)
    for case in report["cases"]:
        for finding in case["findings"]:
            kinds[finding["kind"], ", ".join(finding["targets"])].append(case["id"].split("::")[1])
    for (kind, targets), names in sorted(kinds.items()):
        print(f"\n{kind} on {targets}: {len(names)}", *names, sep="\n  ")
    return int(bool(unequal))


if __name__ == "__main__":
    sys.exit(main())
