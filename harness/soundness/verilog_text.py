"""Renumbers, shuffles and rewires yosys's netlists as text, by rules that share nothing with samebits."""

from __future__ import annotations

import re
from random import Random

MADE_UP_NAME = r"(?<![\w\\$.])_\d+_(?![\w$.])"
# In a module, an item starts at two spaces, and has its attributes before it.
ITEM = r"(?m)(?:^  \(\*.*\*\)\n)*^  (?!\(\*).*\n(?:^(?:   |  [)}]|  end|  else).*\n)*"
# The items that go before the others, by their first word. yosys wants a port's direction before its net.
GROUPS = {"input": 0, "output": 0, "inout": 0, "wire": 1, "reg": 1, "function": 1, "initial": 2}
OTHERS = 3


def renumbered(text: str, random: Random) -> str:
    names: list[str] = sorted(set(re.findall(MADE_UP_NAME, text)))
    new = dict(zip(names, random.sample(names, len(names)), strict=True))
    return re.sub(MADE_UP_NAME, lambda found: new[found[0]], text)


def shuffled(text: str, random: Random) -> str:
    """Ports, other declarations, `initial` blocks and the other items are each in any order."""

    def shuffle_module(module: re.Match[str]) -> str:
        items = re.findall(ITEM, module[2])
        writers = [item for item in items if re.search(r"(?s)always.*\]\S* <= ", item)]
        random.shuffle(items)
        # Two write ports of one memory have a priority, so those keep their order.
        in_order, are_writers = iter(writers), set(writers)
        items = [next(in_order) if item in are_writers else item for item in items]
        items.sort(key=lambda item: GROUPS.get(re.findall(r"(?m)^  (?!\(\*)(\S+)", item)[0], OTHERS))
        return module[1] + "".join(items) + "endmodule\n"

    return renumbered(re.sub(r"(?ms)(^module .*?\);\n)(.*?)^endmodule\n", shuffle_module, text), random)


def rewired(text: str, random: Random) -> str | None:
    """One assignment reads the result of the one before in place of an operand. None if there is no such place."""
    places = list(re.finditer(rf"(?m)^  assign ({MADE_UP_NAME}) = [^;]*?({MADE_UP_NAME})", text))
    if len(places) < 2:
        return None
    index = random.randrange(1, len(places))
    place, other = places[index], places[index - 1][1]
    if other == place[2]:
        other = place[1]
    return text[: place.start(2)] + other + text[place.end(2) :]
