"""Renumbers, shuffles and rewires LLVM IR as text, by rules that share nothing with samebits."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from random import Random

FUNCTION = r"(?ms)^define [^\n]*{\n.*?^}\n"
PURE = set(
    "add sub mul shl lshr ashr and or xor fadd fsub fmul fdiv fneg icmp fcmp select getelementptr trunc zext sext "
    "fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast extractvalue insertvalue freeze".split()
)


def in_each_function(text: str, edit: Callable[[str], str]) -> str:
    """A function with a block whose address is taken stays as it is."""

    def edit_unless_addressed(function: re.Match[str]) -> str:
        name = re.findall(r"@[-\w.$]+", function[0])[0]
        return function[0] if f"blockaddress({name}," in text else edit(function[0])

    return re.sub(FUNCTION, edit_unless_addressed, text)


def rename_locals(function: str, new_name: Callable[[int], str]) -> str:
    """Gives each value and block the name for its position. The entry block gets a label."""
    header, body = re.sub(r" *; preds = .*", "", function).split("\n", 1)
    parameters = re.findall(r"%([-\w.]+)(?=[,)])", re.sub(r"\w+\(%[-\w.]+\)", "", header))
    if not re.match(r"[-\w.]+:", body):
        body = f"{sum(name.isdigit() for name in parameters)}:\n{body}"
    defined = parameters + [a or b for a, b in re.findall(r"(?m)^([-\w.]+):|^  %([-\w.]+) = ", body)]
    names = {name: new_name(position) for position, name in enumerate(defined)}

    def rename(found: re.Match[str]) -> str:
        if found[1]:
            return f"%{names.get(found[1], found[1])}"
        return f"{names.get(found[2], found[2])}:" if found[2] else found[0]

    return re.sub(r'(?m)"[^"]*"|%([-\w.]+)|^([-\w.]+):', rename, f"{header}\n{body}")


def with_names(text: str) -> str:
    return in_each_function(text, lambda function: rename_locals(function, lambda position: f"v{position}"))


def with_numbers(text: str) -> str:
    return in_each_function(text, lambda function: rename_locals(function, str))


def renumbered(text: str, random: Random) -> str:
    """Values and labels get other names, and metadata and attribute groups other numbers."""
    for sigil, definition in [("!", r"(?m)^!(\d+) = "), ("#", r"(?m)^attributes #(\d+) = ")]:
        text = permute_numbers(text, sigil, definition, random)
    step = random.randint(2, 9)
    return in_each_function(text, lambda function: rename_locals(function, lambda position: f"t{position * step}"))


def permute_numbers(text: str, sigil: str, definition: str, random: Random) -> str:
    numbers: list[str] = re.findall(definition, text)
    new = dict(zip(numbers, random.sample(numbers, len(numbers)), strict=True))
    text = re.sub(rf'"[^"]*"|{sigil}(\d+)', lambda found: sigil + new[found[1]] if found[1] else found[0], text)
    # The printer lists them in order.
    lines = text.splitlines(keepends=True)
    places = [index for index, line in enumerate(lines) if re.match(definition, line)]
    in_order = sorted((lines[index] for index in places), key=lambda line: int(re.findall(definition, line)[0]))
    for index, line in zip(places, in_order, strict=True):
        lines[index] = line
    return "".join(lines)


def shuffled(text: str, random: Random) -> str:
    """Pure instructions, phi entries, blocks and declarations change places."""
    text = in_each_function(with_names(text), lambda function: shuffle_function(function, random))
    declaration = r"(?m)^(?:; Function Attrs.*\n)?declare .*\n"
    declarations: list[str] = re.findall(declaration, text)
    random.shuffle(declarations)
    return with_numbers(re.sub(declaration, lambda _: declarations.pop(), text))


def shuffle_function(function: str, random: Random) -> str:
    header, body = function.removesuffix("}\n").split("\n", 1)
    entry, *others = [shuffle_block(block, random) for block in body.strip("\n").split("\n\n")]
    random.shuffle(others)
    return f"{header}\n" + "\n\n".join([entry, *others]) + "\n}\n"


def shuffle_block(block: str, random: Random) -> str:
    label, *instructions = re.split(r"\n(?=  [^ \]]|    #dbg)", block)
    phis = list(itertools.takewhile(lambda line: " = phi " in line, instructions))
    rest = instructions[len(phis) :]
    # The terminator stays last.
    for _ in range(3 * len(rest) if len(rest) > 2 else 0):
        at = random.randrange(len(rest) - 2)
        first, second = rest[at : at + 2]
        feeds = " = " in first and first.split()[0] in re.findall(r"%[-\w.]+", second)
        if (is_pure(first) or is_pure(second)) and not feeds and "musttail" not in first + second:
            rest[at : at + 2] = second, first
    return "\n".join([label, *(shuffle_entries(phi, random) for phi in phis), *rest])


def is_pure(instruction: str) -> bool:
    words = instruction.split()
    return len(words) > 2 and words[1] == "=" and words[2] in PURE


def shuffle_entries(phi: str, random: Random) -> str:
    entry = r"\[ [^\[\]]*, %[-\w.]+ \]"
    entries: list[str] = re.findall(entry, phi)
    random.shuffle(entries)
    return re.sub(entry, lambda _: entries.pop(), phi)


def rewired(text: str, random: Random) -> str | None:
    """One instruction gets an operand of an earlier one in its block. None if there is no such place."""
    places = list(re.finditer(r"(?m)^  store (\w+) (%[-\w.]+),.*\n(?:  .*\n)*?  store \1 (?!\2,)(%[-\w.]+),", text))
    places += re.finditer(
        r"(?m)^  .*\b(ptr|i32|i64) (?:noundef )?(%[-\w.]+)[,)].*\n  .*\b\1 (?:noundef )?(?!\2\b)(%[-\w.]+)", text
    )
    if not places:
        return None
    place = random.choice(places)
    return text[: place.start(3)] + place[2] + text[place.end(3) :]
