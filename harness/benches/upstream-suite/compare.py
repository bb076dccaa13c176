"""Checks that samebits's native results equal real lit's, and lists samebits's findings by kind.

usage: compare.py LIT.json SAMEBITS.json
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any


def read_json(path: str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def test_name(case: Any) -> str:
    """The path of a case's test, without the name of its suite."""
    case_id: str = case["id"]
    return case_id.split("::")[1]


def lit_results(lit_report: Any) -> dict[str, str]:
    """The result of each `.mlir` test, by its path. samebits is configured to run only those."""
    results = {}
    for test in lit_report["tests"]:
        name = test["name"].split(" :: ")[1]
        if name.endswith(".mlir"):
            results[name] = test["code"].lower()
    return results


def native_results(report: Any) -> dict[str, str]:
    """The result of each test on x86_64, by its path."""
    return {test_name(case): case["targets"]["x86_64"]["result"] for case in report["cases"]}


def print_findings(report: Any) -> None:
    """Lists the tests that have findings, grouped by kind and targets."""
    groups = defaultdict(list)
    for case in report["cases"]:
        for finding in case["findings"]:
            targets = ", ".join(finding["targets"])
            groups[finding["kind"], targets].append(test_name(case))
    for (kind, targets), names in sorted(groups.items()):
        print(f"\n{kind} on {targets}: {len(names)}")
        for name in names:
            print(f"  {name}")


def main() -> int:
    lit = lit_results(read_json(sys.argv[1]))
    report = read_json(sys.argv[2])
    samebits = native_results(report)
    print(f"lit: {dict(Counter(lit.values()))}")
    print(f"samebits: {dict(Counter(samebits.values()))}")

    unequal = [name for name in sorted(lit.keys() | samebits.keys()) if lit.get(name) != samebits.get(name)]
    for name in unequal:
        print(f"unequal: {name}: lit has {lit.get(name)}, and samebits {samebits.get(name)}")

    print_findings(report)
    return 1 if unequal else 0


if __name__ == "__main__":
    sys.exit(main())
