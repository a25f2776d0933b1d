"""Reads the process, and finds the runtime in it. runtime/gdb.c has the same numbers and layout."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import struct
from typing import NamedTuple

import gdb  # type: ignore[import]

MAGIC = 0x21756D65656C6974
GS_DEBUGGER = 112


class Layout(NamedTuple):
    """The runtime's te_gdb_layout, and its address."""

    address: int
    magic: int
    is_described: int
    meeting_place: int
    handler: int
    stack_size: int
    path: int
    bias: int
    entry: int
    segments: int
    segment_count: int
    registers: int
    resume: int
    started: int
    inherited: int
    palette: int
    start_row: int
    rows: int
    colsb: int
    tiles: int
    arenas: int
    arena_size: int
    arena_next: int
    arena_start: int
    slots: int
    slot_count: int
    slot_size: int
    slot_start: int
    entries: int
    entry_count: int


def read(address: int, size: int) -> bytes:
    """The program's memory, without gdb's breakpoints in it."""
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_numbers(address: int, form: str) -> tuple[int, ...]:
    return struct.unpack("<" + form, read(address, struct.calcsize("<" + form)))


def read_word(address: int) -> int:
    return read_numbers(address, "Q")[0]


def register(frame: gdb.Frame | gdb.PendingFrame, name: str) -> int:
    return int(frame.read_register(name)) % 2**64


def run(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def layout_of(frame: gdb.Frame | gdb.PendingFrame | None) -> Layout | None:
    """None unless the loader has loaded a program into the frame's process, or else the selected one."""
    try:
        thread = register(frame, "gs_base") if frame else int(gdb.parse_and_eval("$gs_base"))
        address = read_word(thread + GS_DEBUGGER) if thread else 0
        layout = Layout(address, *read_numbers(address, f"{len(Layout._fields) - 1}Q")) if address else None
    except (gdb.error, ValueError):  # memory or a register that is not there
        return None
    return layout if layout and layout.magic == MAGIC else None


def selected_layout() -> Layout | None:
    try:
        return layout_of(gdb.newest_frame())
    except gdb.error:  # there is no thread, or it is running
        return None


class Lifted:
    """Breakpoints of the user's that are switched off for a while."""

    def __init__(self) -> None:
        self.points: list[gdb.Breakpoint] = []

    def lift(self, address: int | None = None) -> None:
        """Those at an address, or all."""
        for point in gdb.breakpoints():
            if not (point.enabled and point.visible and point.location):
                continue
            if address is None or any(place.address == address for place in getattr(point, "locations", ())):
                point.enabled = False
                self.points.append(point)

    def put_back(self) -> None:
        while self.points:
            point = self.points.pop()
            if point.is_valid():
                point.enabled = True
