"""Lets a project's own lit read its suite, and writes down what it would run.

usage: extract.py REQUEST.json ANSWER.json

lit is started through its own script, and stopped once it has substituted every command.
Its objects are patched and never constructed here, because their arguments change from version to version.
"""

from __future__ import annotations

import json
import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
from typing import Any, NoReturn

from internal_shell import InternalShell, lit

# The `request` function in extract.rs lists its keys.
Request = dict[str, Any]


def with_moved_folders(source: str, moves: list[tuple[str, str]]) -> str:
    """Each move is a pattern for a folder, and the folder in its place. It applies only to the start of a path."""
    folders = [f"({pattern})(?![\\w.+~@-])" for pattern, _ in moves]
    # The rest of each path is consumed too, so that no folder is found inside it.
    path = re.compile("(?:" + "|".join([*folders, "/"]) + r""")(?P<rest>[^\s"':;,=]*)""")

    def moved(found: re.Match[str]) -> str:
        for number, (_, folder) in enumerate(moves, 1):
            if found[number]:
                return folder + found["rest"]
        return found[0]

    return path.sub(moved, source)


def pose_as_target(request: Request) -> None:
    """Makes the configuration see what it would on the target's own machine."""
    host, processor = platform.machine(), request["processor"]
    settings = lit("TestingConfig").TestingConfig
    initialise = settings.__init__

    def with_features(self: Any, *args: Any, **named: Any) -> None:
        initialise(self, *args, **named)
        self.available_features.update(request["features"])

    def with_triples(self: Any, name: str, value: Any) -> None:
        is_host_triple = name in ("target_triple", "host_triple") and str(value).startswith(f"{host}-")
        if is_host_triple and host != processor:
            value = request["triple"]
        object.__setattr__(self, name, value)

    def compile_with_moved_folders(source: str, *args: Any) -> Any:
        return compile(with_moved_folders(source, request["moves"]), *args)

    settings.__init__ = with_features
    settings.__setattr__ = with_triples
    lit("TestingConfig").compile = compile_with_moved_folders
    vars(platform)["machine"] = lambda: processor
    use_launcher_for_target_programs(request)


def use_launcher_for_target_programs(request: Request) -> None:
    """Configurations run llvm-config and their own tools to ask what they support, so those must start."""
    start = subprocess.Popen.__init__

    def launched(self: Any, args: Any, *rest: Any, **named: Any) -> None:
        words = [os.fspath(args)] if isinstance(args, (str, os.PathLike)) else list(args)
        path = shutil.which(words[0], path=(named.get("env") or os.environ).get("PATH"))
        if os.path.basename(words[0]) == "llvm-config" and not path:
            path = request["llvm_config"]
        if path and not named.get("shell") and is_target_program(path, request):
            args = [*request["launcher"], path, *words[1:]]
        start(self, args, *rest, **named)

    setattr(subprocess.Popen, "__init__", launched)  # noqa: B010


def is_target_program(path: str, request: Request) -> bool:
    """An ELF file that is for another machine than this Python, or lies in the target's folders."""
    with open(path, "rb") as file, open(sys.executable, "rb") as python:
        header, host_header = file.read(20), python.read(20)
    is_foreign = header[18:] != host_header[18:]  # e_machine
    is_in_its_folders = any(os.path.abspath(path).startswith(f"{folder}/") for folder in request["folders"])
    return header.startswith(b"\x7fELF") and (is_foreign or is_in_its_folders)


def add_target_features(features: set[str], request: Request) -> None:
    features.update(request["features"])
    if not any(feature.startswith("target=") for feature in features):
        features.add(f"target={request['triple']}")
    if f"host-byteorder-{sys.byteorder}-endian" in features:
        features.remove(f"host-byteorder-{sys.byteorder}-endian")
        features.add(f"host-byteorder-{request['endian']}-endian")


def plan(test: Any, lit_config: Any, shell: InternalShell) -> dict[str, Any]:
    """Has lit execute the test, with a recorder in place of the function that runs its commands."""
    runner, results = lit("TestRunner"), lit("Test")
    # A subclass's `execute` may run things, or judge them in a way of its own.
    if type(test.config.test_format).execute is not lit("formats").ShTest.execute:
        return {"format": type(test.config.test_format).__name__}
    lines: list[tuple[int, str]] = []

    def record(_test: Any, _config: Any, is_external: bool, script: list[str], _temporary: str) -> Any:
        for line in script:
            # lit starts each command with a marker that ends in its line number.
            parts = re.fullmatch(r"%dbg\([^)]*?(\d*)\)(.*)", line, re.DOTALL)
            number, command = (int(parts[1] or 0), parts[2]) if parts else (0, line)
            command = command.strip().replace(f"/proc/{os.getpid()}/", "/proc/self/") or ":"
            lines.append((number, command if is_external else shell.translate(command)))
        return results.Result(results.PASS)

    runner._runShTest = record
    try:
        result = test.config.test_format.execute(test, lit_config)
        if result.code == results.UNSUPPORTED:
            return {"unsupported": why_unsupported(test)}
        if not lines:
            return {"invalid": result.output}
        return {"run": {"lines": lines, "expects_failure": bool(test.isExpectedToFail())}}
    except Exception as error:  # lit calls any such test UNRESOLVED.
        return {"invalid": str(error)}


def why_unsupported(test: Any) -> dict[str, Any]:
    if test.config.unsupported:
        return {"directive": "config.unsupported", "requires": []}
    requires = test.getMissingRequiredFeatures()
    keyword, items = ("REQUIRES", requires) if requires else ("UNSUPPORTED", test.getUnsupportedFeatures())
    return {"directive": f"{keyword}: {', '.join(items)}", "requires": requires}


def name_of(test: Any, top_suite: Any) -> str:
    """Its path in the top suite, as the suites nested in that need not have distinct names."""
    path = os.path.relpath(test.getSourcePath(), top_suite.source_root)
    if path.startswith("../"):
        return "/".join([test.suite.name, *test.path_in_suite])
    return str(path)


def describe(tests: list[Any], lit_config: Any, request: Request) -> dict[str, Any]:
    """The answer, which is `Extracted` in extract.rs."""
    shell = InternalShell()
    top_suite, _ = lit("discovery").getTestSuite(request["folder"], lit_config, {})
    configurations = list({id(test.config): test.config for test in tests}.values())
    numbers = {id(config): number for number, config in enumerate(configurations)}
    for config in configurations:
        config.available_features = set(config.available_features)
        add_target_features(config.available_features, request)
    return {
        "settings": [
            {
                "environment": config.environment,
                "features": sorted(config.available_features),
                "pipefail": config.pipefail,
            }
            for config in configurations
        ],
        "tests": [
            {
                "name": name_of(test, top_suite),
                "source": test.getSourcePath(),
                "folder": os.path.dirname(test.getExecPath()),
                "settings": numbers[id(test.config)],
                "plan": plan(test, lit_config, shell),
            }
            for test in tests
        ],
    }


def patch_lit(request: Request, answer: str) -> None:
    runner, discovery = lit("TestRunner"), lit("discovery")
    for name in ("_runShTest", "getTempPaths"):
        if not hasattr(runner, name):
            sys.exit(f"error: this lit has no TestRunner.{name}, so samebits cannot ask it for commands")
    output = request["output"]
    runner.getTempPaths = lambda test: (output, f"{output}/{test.path_in_suite[-1]}")
    pose_as_target(request)
    find_tests = discovery.find_tests_for_inputs

    def find_and_stop(lit_config: Any, *args: Any, **named: Any) -> NoReturn:
        tests = find_tests(lit_config, *args, **named)
        with open(answer, "w", encoding="utf-8") as file:
            json.dump(describe(tests, lit_config, request), file)
        sys.exit(0)

    discovery.find_tests_for_inputs = find_and_stop


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        request, answer = json.load(file), sys.argv[2]

    class OnImport:
        """Patches lit when its script imports it, as only that script knows where the package is."""

        def find_spec(self, name: str, _path: Any = None, _target: Any = None, /) -> None:
            if name == "lit.main":
                sys.meta_path.remove(self)
                patch_lit(request, answer)

    sys.meta_path.insert(0, OnImport())
    sys.path[0] = request["search_path"] or os.path.dirname(os.path.realpath(request["lit"]))
    sys.argv = [request["lit"], *(f"-D{name}={value}" for name, value in request["params"]), request["folder"]]
    runpy.run_path(request["lit"], run_name="__main__")


if __name__ == "__main__":
    main()
