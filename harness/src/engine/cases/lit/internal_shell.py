"""Turns a command for lit's internal shell into bash, by way of lit's own parser."""

from __future__ import annotations

import importlib
import os
import re
import shlex
import sys
from typing import Any

BUILT_IN = {"cd", "export", "pushd", "popd", "ulimit", "umask", ":"}
BASH_WORDS = set("case coproc do done elif else esac fi for function if in select then time until while".split())


def lit(name: str) -> Any:
    """A module of lit, which cannot be imported until its script has set the path."""
    return importlib.import_module(f"lit.{name}")


class InternalShell:
    def __init__(self) -> None:
        # In some versions of lit, `not` is built in and succeeds on a crash, as bash's `!` does.
        self.not_accepts_crashes = self.succeeds("not /bin/sh -c 'kill -9 $$'")

    @staticmethod
    def succeeds(command: str) -> bool:
        runner = lit("TestRunner")
        parsed = lit("ShUtil").ShParser(command, False, True).parse()
        try:
            return bool(runner.executeShCmd(parsed, runner.ShellEnvironment("/", {"PATH": "/nowhere"}), [])[0] == 0)
        except runner.InternalShellError:
            return False

    def translate(self, command: str) -> str:
        try:
            parsed = lit("ShUtil").ShParser(command, False, True).parse()
        except (ValueError, AssertionError, IndexError, TypeError):
            raise ValueError(f"lit's internal shell cannot parse `{command}`") from None
        return self.sequence(parsed)

    def sequence(self, node: Any) -> str:
        if hasattr(node, "commands"):
            return " | ".join(self.command(command) for command in node.commands)
        if node.op == "&":
            raise ValueError("lit's internal shell has no `&`")
        return f"{self.sequence(node.lhs)} {node.op} {self.sequence(node.rhs)}"

    def command(self, command: Any) -> str:
        words = [self.word(argument) for argument in command.args]
        prefix: list[str] = []
        while words and self.is_prefix(words[0], prefix):
            prefix.append(words.pop(0))
        name = words[0] if words else ""
        if name in BASH_WORDS or re.match(r"\w+=", name):
            # To lit this is a program's name, and bash must not take it for syntax.
            words[0] = f"'{name}'"
        elif name == "diff":
            words[0] = self.lit_diff()
        elif name in ("pushd", "popd"):
            # lit's do not print the stack of folders.
            words.append(">/dev/null")

        # These prefixes become bash's `!`. Any other negation is left to the program `not`.
        negations = {"'!'", "not"} if self.not_accepts_crashes or name in BUILT_IN else {"'!'"}
        if "--crash" in prefix:
            negations = set()
        kept = ["not" if word == "'!'" else word for word in prefix if word not in negations]
        text = " ".join(kept + words + [self.redirection(*redirect) for redirect in command.redirects])
        count = len(prefix) - len(kept)
        return f"{{ {'! ' * count}{text}; }}" if count else text

    @staticmethod
    def lit_diff() -> str:
        package = os.path.dirname(lit("TestRunner").__file__)
        script = os.path.join(package, "builtin_commands", "diff.py")
        return shlex.join(["env", f"PYTHONPATH={package}", sys.executable, "-B", script])

    @staticmethod
    def is_prefix(word: str, before: list[str]) -> bool:
        """Whether `word` is `env`, a negation, or an argument of one of those in `before`."""
        if word in ("env", "not", "'!'") or before[-1:] == ["-u"]:
            return True
        if word == "--crash":
            return before[-1:] == ["not"]
        return "env" in before and (word in ("-u", "-i") or "=" in word)

    def redirection(self, operator: tuple[Any, ...], place: Any) -> str:
        if operator == (">&", 2) and str(place) in ("0", "1", "2"):
            return f"2>&{place}"
        forms = {
            (">",): ">",
            (">>",): ">>",
            ("<",): "<",
            (">", 2): "2>",
            (">>", 2): "2>>",
            (">&",): "&>",
            ("&>",): "&>",
        }
        if operator not in forms:
            raise ValueError(f"lit's internal shell has no `{''.join(map(str, reversed(operator)))}`")
        return f"{forms[operator]} {self.word(place)}"

    @staticmethod
    def word(word: Any) -> str:
        """Quotes all but a glob's wildcards and `%{readfile:…}`, which `re.split` puts at odd indices."""
        if not isinstance(word, str):
            parts = re.split(r"([*?\[\]])", word.pattern)
            return "".join(part if index % 2 or not part else shlex.quote(part) for index, part in enumerate(parts))
        parts = re.split(r"%\{readfile:([^}]*)\}", word)
        if len(parts) == 1:
            return shlex.quote(word)
        quoted = map(shlex.quote, parts)
        return "".join(f'"$(cat {part})"' if index % 2 else part for index, part in enumerate(quoted))
