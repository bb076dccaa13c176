"""Has a project's own lit read its suite, and writes down what it would run.

usage: extract.py REQUEST.json ANSWER.json

lit is started through its own script, and stopped once it has substituted every command.
Its classes are built by lit itself, because their arguments change from version to version.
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

Request = dict[str, Any]


def pose_as_target(request: Request) -> None:
    """Makes the configuration see what it would on the target's own machine."""
    host, processor = platform.machine(), request["processor"]
    settings = lit("TestingConfig").TestingConfig
    initialise = settings.__init__

    def with_features(self: Any, *args: Any, **named: Any) -> None:
        initialise(self, *args, **named)
        self.available_features.update(request["features"])

    def with_triples(self: Any, name: str, value: Any) -> None:
        is_hosts = name in ("target_triple", "host_triple") and str(value).startswith(f"{host}-")
        object.__setattr__(self, name, request["triple"] if is_hosts and host != processor else value)

    def moved(source: str, *args: Any) -> Any:
        for pattern, path in request["moves"]:
            source = re.sub(pattern, path.replace("\\", r"\\"), source)
        return compile(source, *args)

    settings.__init__, settings.__setattr__ = with_features, with_triples
    lit("TestingConfig").compile = moved
    vars(platform)["machine"] = lambda: processor
    launch_targets_programs(request)


def launch_targets_programs(request: Request) -> None:
    """Configurations ask llvm-config and their own tools what they support."""
    start = subprocess.Popen.__init__

    def launched(self: Any, args: Any, *rest: Any, **named: Any) -> None:
        words = [os.fspath(args)] if isinstance(args, (str, os.PathLike)) else list(args)
        path = shutil.which(words[0], path=(named.get("env") or os.environ).get("PATH"))
        if os.path.basename(words[0]) == "llvm-config" and not path:
            path = request["llvm_config"]
        if path and not named.get("shell") and is_targets(path, request):
            args = [*request["launcher"], path, *words[1:]]
        start(self, args, *rest, **named)

    setattr(subprocess.Popen, "__init__", launched)  # noqa: B010


def is_targets(path: str, request: Request) -> bool:
    with open(path, "rb") as file, open(sys.executable, "rb") as own:
        header, hosts = file.read(20), own.read(20)
    is_in_its_folders = any(os.path.abspath(path).startswith(f"{folder}/") for folder in request["folders"])
    return header.startswith(b"\x7fELF") and (header[18:] != hosts[18:] or is_in_its_folders)


def settle_features(features: set[str], request: Request) -> None:
    features.update(request["features"])
    if not any(feature.startswith("target=") for feature in features):
        features.add(f"target={request['triple']}")
    if f"host-byteorder-{sys.byteorder}-endian" in features:
        features.remove(f"host-byteorder-{sys.byteorder}-endian")
        features.add(f"host-byteorder-{request['endian']}-endian")


def plan(test: Any, lit_config: Any, shell: InternalShell) -> dict[str, Any]:
    runner, results = lit("TestRunner"), lit("Test")
    # A subclass's `execute` may run things, or judge them in a way of its own.
    if type(test.config.test_format).execute is not lit("formats").ShTest.execute:
        return {"format": type(test.config.test_format).__name__}
    lines: list[tuple[int, str]] = []

    def record(_test: Any, _config: Any, is_external: bool, script: list[str], _temporary: str) -> Any:
        for line in script:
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


def name_of(test: Any, named: Any) -> str:
    """The suites within a suite need not have names of their own."""
    path = os.path.relpath(test.getSourcePath(), named.source_root)
    return str(path) if not path.startswith("../") else "/".join([test.suite.name, *test.path_in_suite])


def describe(tests: list[Any], lit_config: Any, request: Request) -> dict[str, Any]:
    shell = InternalShell()
    named, _ = lit("discovery").getTestSuite(request["folder"], lit_config, {})
    configurations = list({id(test.config): test.config for test in tests}.values())
    numbers = {id(config): number for number, config in enumerate(configurations)}
    for config in configurations:
        config.available_features = set(config.available_features)
        settle_features(config.available_features, request)
    return {
        "settings": [
            {"environment": each.environment, "features": sorted(each.available_features), "pipefail": each.pipefail}
            for each in configurations
        ],
        "tests": [
            {
                "name": name_of(test, named),
                "source": test.getSourcePath(),
                "folder": os.path.dirname(test.getExecPath()),
                "settings": numbers[id(test.config)],
                "plan": plan(test, lit_config, shell),
            }
            for test in tests
        ],
    }


def adapt(request: Request, answer: str) -> None:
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
        """Only lit's own script knows where its package is."""

        def find_spec(self, name: str, _path: Any = None, _target: Any = None, /) -> None:
            if name == "lit.main":
                sys.meta_path.remove(self)
                adapt(request, answer)

    sys.meta_path.insert(0, OnImport())
    sys.path[0] = os.path.dirname(os.path.realpath(request["lit"]))
    sys.argv = [request["lit"], *(f"-D{name}={value}" for name, value in request["params"]), request["folder"]]
    runpy.run_path(request["lit"], run_name="__main__")


if __name__ == "__main__":
    main()
