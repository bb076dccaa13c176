"""Edits that know a language only by a few patterns, and so are often harmful without looking it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from language import Mutant


@dataclass(frozen=True)
class Patterns:
    # A name that the compiler made up, with its sigil.
    name: str
    # Turns a number into a name that the compiler would not use.
    fresh_name: str
    # Names that something else has already: keywords, macros, functions.
    taken_names: list[str]
    # A line that is a whole statement.
    statement: str
    # A whole function, block or module, with the newline after it.
    definition: str
    # Two operands, as groups 1 and 3, around what separates them.
    operands: str


class Mutator:
    def __init__(self, patterns: Patterns, weights: dict[str, int]) -> None:
        """`weights` overrides how often an edit is chosen. They are set so that about half are harmless."""
        self.patterns = patterns
        self.edits: dict[str, tuple[Callable[[str, Random], str], int]] = {
            "rename to a fresh name": (self.rename_freshly, 12),
            "rename to a name in use": (self.rename_to_used, 4),
            "rename to a reserved name": (self.rename_to_taken, 4),
            "exchange two names": (self.exchange_names, 10),
            "swap two statements": (self.swap_statements, 30),
            "move a statement": (self.move_statement, 14),
            "swap two definitions": (self.swap_definitions, 6),
            "swap two operands": (self.swap_operands, 10),
            "rewire one use": (self.rewire, 5),
            "change a number": (self.change_number, 2),
        }
        self.weights = [weights.get(name, weight) for name, (_, weight) in self.edits.items()]

    def mutate(self, text: str, random: Random) -> Mutant:
        names = random.choices(list(self.edits), self.weights, k=random.choice([1, 1, 1, 2]))
        for name in names:
            text = self.edits[name][0](text, random)
        return Mutant(text, names[0] if len(names) == 1 else "two of these")

    def replace_names(self, text: str, new_names: dict[str, str]) -> str:
        return re.sub(self.patterns.name, lambda found: new_names.get(found[0], found[0]), text)

    def two_near_names(self, text: str, random: Random) -> tuple[re.Match[str], str]:
        """One mention of a name, and a name from just before it, which is likely to be in scope."""
        mentions = list(re.finditer(self.patterns.name, text))
        index = random.randrange(len(mentions))
        return mentions[index], mentions[max(0, index - random.randint(1, 12))][0]

    def rename_freshly(self, text: str, random: Random) -> str:
        mention, _ = self.two_near_names(text, random)
        return self.replace_names(text, {mention[0]: self.patterns.fresh_name.format(random.randint(9000, 9999))})

    def rename_to_used(self, text: str, random: Random) -> str:
        mention, other = self.two_near_names(text, random)
        return self.replace_names(text, {mention[0]: other})

    def rename_to_taken(self, text: str, random: Random) -> str:
        mention, _ = self.two_near_names(text, random)
        return self.replace_names(text, {mention[0]: random.choice(self.patterns.taken_names)})

    def exchange_names(self, text: str, random: Random) -> str:
        mention, other = self.two_near_names(text, random)
        return self.replace_names(text, {mention[0]: other, other: mention[0]})

    def rewire(self, text: str, random: Random) -> str:
        mention, other = self.two_near_names(text, random)
        return text[: mention.start()] + other + text[mention.end() :]

    def move_by(self, text: str, random: Random, distance: int) -> str:
        """Moves a statement past that many others, and past whatever lies between them."""
        lines = text.splitlines(keepends=True)
        statements = [index for index, line in enumerate(lines) if re.match(self.patterns.statement, line)]
        position = random.randrange(len(statements))
        destination = statements[min(max(position + distance, 0), len(statements) - 1)]
        lines.insert(destination, lines.pop(statements[position]))
        return "".join(lines)

    def swap_statements(self, text: str, random: Random) -> str:
        return self.move_by(text, random, 1)

    def move_statement(self, text: str, random: Random) -> str:
        return self.move_by(text, random, random.choice([-6, -3, -2, 2, 3, 6]))

    def swap_definitions(self, text: str, random: Random) -> str:
        definitions = list(re.finditer(self.patterns.definition, text))
        if len(definitions) < 2:
            return text
        index = random.randrange(len(definitions) - 1)
        first, second = definitions[index : index + 2]
        between = text[first.end() : second.start()]
        return text[: first.start()] + second[0] + between + first[0] + text[second.end() :]

    def swap_operands(self, text: str, random: Random) -> str:
        return replace_one(self.patterns.operands, lambda found: found[3] + found[2] + found[1], text, random)

    def change_number(self, text: str, random: Random) -> str:
        return replace_one(r"(?<=[ \[(])\d+\b", lambda found: str(int(found[0]) + 1), text, random)


def replace_one(pattern: str, replacement: Callable[[re.Match[str]], str], text: str, random: Random) -> str:
    places = list(re.finditer(pattern, text))
    if not places:
        return text
    place = random.choice(places)
    return text[: place.start()] + replacement(place) + text[place.end() :]
