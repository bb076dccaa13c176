"""Runs inside gdb. Records stacks: where ops are placed and changed, at chosen lines, and where output is written.

It needs no debug information for MLIR and knows no layout: an op is only ever an address.
Its settings come from debugger.rs, and trace.rs reads its result.
"""

import contextlib
import hashlib
import itertools
import json
import os
import re
from typing import Any, Callable, Optional

import gdb

DEEPEST_STACK = 200
# Stopping is slow, so a line or a kind of call that runs often is given up after this many stops.
MOST_STOPS_AT_A_LINE = 60
MOST_WRITES = 3000
LONGEST_TEXT = 64
# The registers of a function's first three arguments, by gdb's name for the architecture.
ARGUMENT_REGISTERS = {
    "i386": ["rdi", "rsi", "rdx"],
    "aarch64": ["x0", "x1", "x2"],
    "s390": ["r2", "r3", "r4"],
    "powerpc": ["r3", "r4", "r5"],
}
# The members with the start and the length of LLVM's and the standard library's texts.
TEXT_MEMBERS = [(["Data"], "Length"), (["_M_str"], "_M_len"), (["_M_dataplus", "_M_p"], "_M_string_length")]
# In the flags at the start of glibc's FILE.
UNBUFFERED, NOT_FOR_READING = 2, 4

Stack = list[dict[str, Any]]

settings: dict[str, Any] = json.loads(os.environ.pop("SAMEBITS_TRACE"))
result: dict[str, Any] = {
    "histories": {},
    "attribute_sets": [],
    "refusal": None,
    "print_begun": [],
    "print_ended": [],
    "lines_with_code": [],
    "writes": [],
    "main_stack": [],
}
hits: dict[tuple[Any, ...], dict[str, Any]] = {}
clock = itertools.count(1)


def argument(index: int) -> int:
    frame = gdb.newest_frame()
    architecture = frame.architecture().name().split(":")[0]
    return int(frame.read_register(ARGUMENT_REGISTERS[architecture][index]))


def function_block(frame: Any) -> Any:
    """Each inlined copy of a function has its own. None without debug information."""
    try:
        block = frame.block()
    except RuntimeError:
        return None
    while block.function is None and block.superblock is not None:
        block = block.superblock
    return block if block.function else None


def read(address: int, length: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, length))


def text_in(value: Any) -> Optional[bytes]:
    names = [field.name for field in value.type.strip_typedefs().fields()]
    for path, length in TEXT_MEMBERS:
        if length in names:
            start = value
            for member in path:
                start = start[member]
            if start.type.strip_typedefs().target().sizeof == 1:
                return read(int(start), min(int(value[length]), LONGEST_TEXT))
    return None


def portable(value: Any) -> Optional[str]:
    """A form that is the same on every target for equal values. None for addresses and other objects."""
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        return portable(value.referenced_value())
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL):
        return str(int(value))
    if kind.code == gdb.TYPE_CODE_FLT:
        return repr(float(value))
    text = None
    if kind.code == gdb.TYPE_CODE_PTR and kind.target().sizeof == 1:
        text = read(int(value), 8).split(b"\0")[0]
    elif kind.code == gdb.TYPE_CODE_STRUCT:
        text = text_in(value)
    return None if text is None else repr(text)[1:]


def arguments_of(frame: Any) -> dict[str, str]:
    found = {}
    for symbol in function_block(frame) or []:
        try:
            shown = portable(symbol.value(frame)) if symbol.is_argument else None
        except gdb.error:
            # It is optimised away, or points nowhere.
            continue
        if shown is not None:
            found[symbol.name] = shown
    return found


def describe(frame: Any) -> dict[str, Any]:
    place = frame.find_sal()
    block = function_block(frame)
    return {
        "function": frame.name() or "",
        "file": place.symtab.fullname() if place.symtab else None,
        "line": place.line,
        "instance": 0 if block is None else int(block.start),
        "return_address": None if frame.type() == gdb.INLINE_FRAME else frame.pc(),
        "arguments": arguments_of(frame) if settings["arguments"] and block else {},
    }


def stack() -> Stack:
    frames: Stack = []
    frame = gdb.newest_frame()
    # On s390x, gdb may offer one frame too many, and then fail to read it.
    with contextlib.suppress(gdb.error):
        while frame is not None and len(frames) < DEEPEST_STACK:
            frames.append(describe(frame))
            frame = frame.older()
    return frames


def event(deed: str) -> dict[str, Any]:
    return {"time": next(clock), "deed": deed, "stack": stack()}


def record_insertion() -> None:
    # Earlier events are dropped, as the op may have the address of one that was erased.
    result["histories"][argument(1)] = [event("created")]


def record_move() -> None:
    result["histories"].setdefault(argument(0), []).append(event("moved"))


def record_change() -> None:
    result["histories"].setdefault(argument(0), []).append(event("changed"))


def record_attribute_set() -> None:
    result["attribute_sets"].append(event("changed"))


def record_print_begun() -> None:
    result["print_begun"].append(argument(0))


def record_print_ended() -> None:
    result["print_ended"].append(argument(1))


def record_refusal() -> None:
    # On some architectures, the place for the result comes before the op.
    ops = [op for op in (argument(0), argument(1)) if op in result["histories"]]
    if result["refusal"] is None:
        result["refusal"] = {"op": ops[0] if ops else 0, "stack": stack()}


def record_write() -> None:
    if argument(0) & 0xFFFFFFFF != 2 and len(result["writes"]) < MOST_WRITES:
        digest = hashlib.sha256(read(argument(1), argument(2))).hexdigest()
        result["writes"].append({"digest": digest, "length": argument(2), "stack": stack()})


def turn_off_buffering() -> None:
    """For a FILE that is about to get its buffer, so that it is written while the printing code runs."""
    flags = f"*(int *) {argument(0)}"
    if int(gdb.parse_and_eval(flags)) & NOT_FOR_READING:
        gdb.parse_and_eval(f"{flags} |= {UNBUFFERED}")


# For each setting, the symbols of the functions to watch, and what records a call.
WATCHED: dict[str, dict[str, Callable[[], None]]] = {
    "ops": {
        "_ZN4llvm12ilist_traitsIN4mlir9OperationEE13addNodeToListEPS2_": record_insertion,
        "_ZN4mlir9Operation10moveBeforeEPS0_": record_move,
        "_ZN4mlir9Operation9moveAfterEPS0_": record_move,
        # The generic printer calls the first as it begins an op (MLIR 17 and later), and the second as it ends one.
        "_ZN4mlir9Operation24getPropertiesAsAttributeEv": record_print_begun,
        "_ZN4mlir12OpAsmPrinter19printFunctionalTypeEPNS_9OperationE": record_print_ended,
    },
    "changes": {
        "_ZN4mlir9Operation11setOperandsENS_10ValueRangeE": record_change,
        "_ZN4mlir9Operation11setOperandsEjjNS_10ValueRangeE": record_change,
        "_ZN4mlir9Operation14insertOperandsEjNS_10ValueRangeE": record_change,
        "_ZN4mlir9Operation12setSuccessorEPNS_5BlockEj": record_change,
        "_ZN4mlir9Operation8setAttrsENS_14DictionaryAttrE": record_change,
        "_ZN4mlir9Operation15setInherentAttrENS_10StringAttrENS_9AttributeE": record_change,
        "_ZN4mlir13NamedAttrList3setENS_10StringAttrENS_9AttributeE": record_attribute_set,
        "_ZN4mlir9Operation9emitErrorERKN4llvm5TwineE": record_refusal,
        "_ZN4mlir9Operation11emitOpErrorERKN4llvm5TwineE": record_refusal,
    },
    "writes": {"write": record_write, "_IO_doallocbuf": turn_off_buffering},
}


class FunctionWatch(gdb.Breakpoint):  # type: ignore[misc]
    """Has `record` see each call, and lets the program go on."""

    def __init__(self, symbol: str, record: Callable[[], None]) -> None:
        super().__init__(f"*'{symbol}'", internal=True)
        self.record = record

    def stop(self) -> bool:
        self.record()
        return False


class LineWatch(gdb.Breakpoint):  # type: ignore[misc]
    """Counts how often each instruction of a line runs, for each stack."""

    def __init__(self, address: int) -> None:
        super().__init__(f"*{address}", internal=True)
        self.stops = 0

    def stop(self) -> bool:
        frames = stack()
        key = tuple(frame["return_address"] for frame in frames)
        hits.setdefault(key, {"count": 0, "stack": frames})["count"] += 1
        self.stops += 1
        if self.stops == MOST_STOPS_AT_A_LINE:
            self.enabled = False
        return False


def watch_function(symbol: str, record: Callable[[], None]) -> None:
    try:
        FunctionWatch(symbol, record)
    except gdb.error as error:
        # A tool need not have them all.
        print(error)


def addresses_of(file: str, line: int) -> set[int]:
    """Of the line's own code. For a line without any, gdb offers the next one."""
    try:
        places = gdb.decode_line(f"'{file}':{line}")[1] or []
    except gdb.error:
        # The file is no part of this tool.
        return set()
    tables = {place.symtab.fullname(): place.symtab for place in places if place.symtab}
    entries = (entry for table in tables.values() for entry in table.linetable().line(line) or [])
    return {int(entry.pc) for entry in entries}


def watch_lines() -> None:
    addresses: set[int] = set()
    for file, line in settings["lines"]:
        own = addresses_of(file, line)
        if own:
            result["lines_with_code"].append([file, line])
        addresses |= own
    for address in addresses:
        LineWatch(address)


def add_program(path: str) -> None:
    """gdb does not see a program that its loader was asked to start."""
    with open(f"/proc/{gdb.selected_inferior().pid}/maps") as maps:
        start = next(line for line in maps if line.rstrip("\n").endswith(" " + path)).split("-")[0]
    with open(path, "rb") as program:
        is_position_independent = program.read(18)[16:] == b"\x03\x00"  # e_type is ET_DYN
    offset = f"0x{start}" if is_position_independent else "0"
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    gdb.execute(f'add-symbol-file "{quoted}" -o {offset}')


def add_libraries() -> None:
    """Through QEMU, gdb looks only below the sysroot. The project's libraries have the host's own paths."""
    listing = gdb.execute("info sharedlibrary", to_string=True)
    folders = [os.path.dirname(path) for path in re.findall(r"(?m)^ +No +(/.*)$", listing)]
    if folders:
        gdb.execute("set solib-search-path " + ":".join(folders))


def trace() -> None:
    for command in ["set breakpoint pending on", *settings["commands"], "set breakpoint pending off"]:
        gdb.execute(command)
    if settings["hidden_program"]:
        add_program(settings["hidden_program"])
    add_libraries()
    watch_function("main", lambda: result.update(main_stack=stack()))
    for setting, functions in WATCHED.items():
        if settings[setting]:
            for symbol, record in functions.items():
                watch_function(symbol, record)
    watch_lines()
    gdb.execute("continue")
    is_stopped_by_signal = bool(gdb.selected_inferior().pid)
    result.update(hits=list(hits.values()), signal_stack=stack() if is_stopped_by_signal else [])
    with open(settings["result"], "w") as file:
        json.dump(result, file)


trace()
