"""Runs inside gdb. Records the stack at which each op enters a block, and the order in which ops are printed.

It needs no debug information for MLIR and knows no layout: an op is only ever an address.
"""

import json
import os
from typing import Any, Optional

import gdb  # type: ignore[import]

DEEPEST = 200
ENTERS = "_ZN4llvm12ilist_traitsIN4mlir9OperationEE13addNodeToListEPS2_"
# Each symbol, and which of its arguments is the op.
PLACES = {
    ENTERS: 1,
    "_ZN4mlir9Operation10moveBeforeEPS0_": 0,
    "_ZN4mlir9Operation9moveAfterEPS0_": 0,
}
# The generic printer calls the first as it begins an op (MLIR 17 and later), and the second as it ends one.
PRINTS = {
    "begun": ("_ZN4mlir9Operation24getPropertiesAsAttributeEv", 0),
    "ended": ("_ZN4mlir12OpAsmPrinter19printFunctionalTypeEPNS_9OperationE", 1),
}
ARGUMENTS = {"i386": ["rdi", "rsi"], "aarch64": ["x0", "x1"], "s390": ["r2", "r3"], "powerpc": ["r3", "r4"]}

placed: dict[int, list[dict[str, Any]]] = {}
printed: dict[str, list[int]] = {order: [] for order in PRINTS}
count = 0


def argument(index: int) -> int:
    frame = gdb.newest_frame()
    return int(frame.read_register(ARGUMENTS[frame.architecture().name().split(":")[0]][index]))


def instance(frame: Any) -> int:
    """Tells two inlined copies of one function apart."""
    try:
        block = frame.block()
    except RuntimeError:
        return 0
    while block.function is None and block.superblock is not None:
        block = block.superblock
    return int(block.start)


def stack() -> list[dict[str, Any]]:
    frames: list[dict[str, Any]] = []
    frame = gdb.newest_frame()
    while frame is not None and len(frames) < DEEPEST:
        place = frame.find_sal()
        frames.append(
            {
                "function": frame.name() or "",
                "file": place.symtab.fullname() if place.symtab else None,
                "line": place.line,
                "instance": instance(frame),
                "call": None if frame.type() == gdb.INLINE_FRAME else frame.pc(),
            }
        )
        frame = frame.older()
    return frames


class Watch(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, symbol: str, index: int, order: Optional[str]) -> None:
        super().__init__(f"*'{symbol}'", internal=True)
        self.symbol, self.index, self.order = symbol, index, order

    def stop(self) -> bool:
        global count
        if self.order:
            printed[self.order].append(argument(self.index))
        else:
            count += 1
            op = argument(self.index)
            # An op that enters a block may have a dead one's address.
            earlier = [] if self.symbol == ENTERS else placed.get(op, [])
            placed[op] = [*earlier, {"time": count, "stack": stack()}]
        return False


def add_program(path: str) -> None:
    """gdb does not see a program that its loader was asked to start."""
    with open(f"/proc/{gdb.selected_inferior().pid}/maps") as maps:
        start = next(line for line in maps if line.rstrip("\n").endswith(" " + path)).split("-")[0]
    with open(path, "rb") as program:
        is_relocated = program.read(18)[16:] == b"\x03\x00"
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    gdb.execute(f'add-symbol-file "{quoted}" -o {"0x" + start if is_relocated else 0}')


def trace(settings: dict[str, Any]) -> None:
    for command in ["set breakpoint pending on", *settings["commands"], "set breakpoint pending off"]:
        gdb.execute(command)
    if settings["hidden_program"]:
        add_program(settings["hidden_program"])
    watches: list[tuple[str, int, Optional[str]]] = [(symbol, index, None) for symbol, index in PLACES.items()]
    watches += [(symbol, index, order) for order, (symbol, index) in PRINTS.items()]
    for symbol, index, order in watches if settings["follows_ops"] else []:
        try:
            Watch(symbol, index, order)
        except gdb.error as error:
            print(error)
    gdb.execute("continue")
    stopped = stack() if gdb.selected_inferior().pid else []
    with open(settings["result"], "w") as result:
        json.dump({"placed": placed, "stopped": stopped, **printed}, result)


trace(json.loads(os.environ.pop("SAMEBITS_TRACE")))
