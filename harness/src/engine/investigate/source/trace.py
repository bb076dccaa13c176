"""Runs inside gdb. Records the stack at which each op enters a block, and the order in which ops are printed.

It needs no debug information for MLIR and knows no layout: an op is only ever an address.
Its settings come from debugger.rs, and trace.rs reads its result.
"""

import itertools
import json
import os
from typing import Any, Callable

import gdb

DEEPEST_STACK = 200
# The registers of a function's first two arguments, by gdb's name for the architecture.
ARGUMENT_REGISTERS = {
    "i386": ["rdi", "rsi"],
    "aarch64": ["x0", "x1"],
    "s390": ["r2", "r3"],
    "powerpc": ["r3", "r4"],
}

placements: dict[int, list[dict[str, Any]]] = {}
print_begun: list[int] = []
print_ended: list[int] = []
clock = itertools.count(1)


def argument(index: int) -> int:
    frame = gdb.newest_frame()
    architecture = frame.architecture().name().split(":")[0]
    return int(frame.read_register(ARGUMENT_REGISTERS[architecture][index]))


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
    while frame is not None and len(frames) < DEEPEST_STACK:
        place = frame.find_sal()
        frames.append(
            {
                "function": frame.name() or "",
                "file": place.symtab.fullname() if place.symtab else None,
                "line": place.line,
                "instance": instance(frame),
                "return_address": None if frame.type() == gdb.INLINE_FRAME else frame.pc(),
            }
        )
        frame = frame.older()
    return frames


def placement() -> dict[str, Any]:
    return {"time": next(clock), "stack": stack()}


def record_insertion(op: int) -> None:
    # Earlier placements are dropped, as the op may have the address of one that was erased.
    placements[op] = [placement()]


def record_move(op: int) -> None:
    placements[op] = [*placements.get(op, []), placement()]


# Each function's symbol, which of its arguments is the op, and what records the call.
WATCHED: list[tuple[str, int, Callable[[int], None]]] = [
    ("_ZN4llvm12ilist_traitsIN4mlir9OperationEE13addNodeToListEPS2_", 1, record_insertion),
    ("_ZN4mlir9Operation10moveBeforeEPS0_", 0, record_move),
    ("_ZN4mlir9Operation9moveAfterEPS0_", 0, record_move),
    # The generic printer calls the first as it begins an op (MLIR 17 and later), and the second as it ends one.
    ("_ZN4mlir9Operation24getPropertiesAsAttributeEv", 0, print_begun.append),
    ("_ZN4mlir12OpAsmPrinter19printFunctionalTypeEPNS_9OperationE", 1, print_ended.append),
]


class Watch(gdb.Breakpoint):  # type: ignore[misc]
    """Passes one argument of each call to `record`, and lets the program go on."""

    def __init__(self, symbol: str, index: int, record: Callable[[int], None]) -> None:
        super().__init__(f"*'{symbol}'", internal=True)
        self.index = index
        self.record = record

    def stop(self) -> bool:
        self.record(argument(self.index))
        return False


def watch_ops() -> None:
    for symbol, index, record in WATCHED:
        try:
            Watch(symbol, index, record)
        except gdb.error as error:
            # A tool need not have them all.
            print(error)


def add_program(path: str) -> None:
    """gdb does not see a program that its loader was asked to start."""
    with open(f"/proc/{gdb.selected_inferior().pid}/maps") as maps:
        start = next(line for line in maps if line.rstrip("\n").endswith(" " + path)).split("-")[0]
    with open(path, "rb") as program:
        is_position_independent = program.read(18)[16:] == b"\x03\x00"  # e_type is ET_DYN
    offset = f"0x{start}" if is_position_independent else "0"
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    gdb.execute(f'add-symbol-file "{quoted}" -o {offset}')


def trace(settings: dict[str, Any]) -> None:
    for command in ["set breakpoint pending on", *settings["commands"], "set breakpoint pending off"]:
        gdb.execute(command)
    if settings["hidden_program"]:
        add_program(settings["hidden_program"])
    if settings["follows_ops"]:
        watch_ops()
    gdb.execute("continue")
    is_stopped_by_signal = bool(gdb.selected_inferior().pid)
    result = {
        "placements": placements,
        "print_begun": print_begun,
        "print_ended": print_ended,
        "signal_stack": stack() if is_stopped_by_signal else [],
    }
    with open(settings["result"], "w") as file:
        json.dump(result, file)


trace(json.loads(os.environ.pop("SAMEBITS_TRACE")))
