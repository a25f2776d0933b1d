"""Meets the runtime in each process, and turns gdb to the program where it has taken the loader for it."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import contextlib
import os
from typing import Iterator

import gdb  # type: ignore[import]
from tileemu_inferior import Layout, Lifted, layout_of, read, read_numbers, read_word, register, run, selected_layout
from tileemu_requests import Requests
from tileemu_signals import SIGNALS

LOADER = "tileemu-loader"
SEGMENT_FORM, SEGMENT_BYTES, PT_DYNAMIC = "IIQQ", 56, 2


def is_loader(path: str | None) -> bool:
    return os.path.basename(path or "") == LOADER


@contextlib.contextmanager
def settings(values: dict[str, str]) -> Iterator[None]:
    before = {name: gdb.parameter(name) for name in values}
    for name, value in values.items():
        run(f"set {name} {value}")
    try:
        yield
    finally:
        for name, old in before.items():
            run(f"set {name} " + {None: "auto", True: "on", False: "off"}.get(old, old))


def run_to(location: str) -> bool:
    """False if the process stopped elsewhere, or ended.

    gdb would keep the thread library of the loader's libc, and its place for displaced steps."""
    point = gdb.Breakpoint(location, internal=True)
    point.silent = True
    with settings({"libthread-db-search-path": "/dev/null", "displaced-stepping": "off", "scheduler-locking": "on"}):
        said = run("continue")
    arrived = point.hit_count > 0
    point.delete()
    if not arrived:
        gdb.write(said)
    return bool(arrived)


def path_of(layout: Layout) -> str:
    path = b""
    while not path.endswith(b"\0"):
        path += read(layout.path + len(path), 1)
    return os.fsdecode(path[:-1])


def start_of(layout: Layout) -> int:
    """The first address at which gdb can be turned to a program that has just been loaded."""
    if not layout.is_described:
        return layout.entry
    return read_word(register(gdb.newest_frame(), "gs_base") + layout.resume)


def relocate(layout: Layout, quoted_path: str) -> None:
    """Does without the auxiliary vector: gdb finds the libraries from the dynamic section, once they are loaded."""
    run(f"exec-file {quoted_path}")
    for index in range(layout.segment_count):
        kind, _, _, address = read_numbers(layout.segments + index * SEGMENT_BYTES, SEGMENT_FORM)
        if kind == PT_DYNAMIC:
            run(f"section .dynamic {layout.bias + address:#x}")
    run(f"symbol-file -o {layout.bias:#x} {quoted_path}")
    gdb.selected_inferior().write_memory(layout.address + 8, b"\1")


def turn_to_program(layout: Layout) -> None:
    quoted_path = '"' + path_of(layout).replace("\\", "\\\\").replace('"', '\\"') + '"'
    run("nosharedlibrary")
    if layout.is_described:
        run(f"file {quoted_path}")
    else:
        relocate(layout, quoted_path)
    # This drops gdb's own breakpoints in the loader's dynamic linker.
    run(f"set solib-search-path {gdb.parameter('solib-search-path')}")


class Place(gdb.Function):
    """Internal to tileemu: the address at which gdb next has to act in this process."""

    def __init__(self) -> None:
        super().__init__("_tileemu_place")
        self.known: dict[int, int] = {}  # by inferior, for when its threads are running

    @staticmethod
    def find() -> int:
        layout, frame = selected_layout(), gdb.newest_frame()
        if layout:
            return layout.meeting_place if layout.is_described else layout.entry
        # gdb may be stopped at the first instruction, and would then pass over a breakpoint there.
        return int(frame.pc() + frame.architecture().disassemble(frame.pc())[0]["length"])

    def invoke(self) -> int:
        inferior = gdb.selected_inferior()
        with contextlib.suppress(gdb.error):
            self.known[inferior.num] = self.find() if inferior.pid else 0
        return self.known.get(inferior.num, 0)


class Meeting(gdb.Breakpoint):
    """gdb works its address out anew for each process and program."""

    def __init__(self) -> None:
        super().__init__("*$_tileemu_place()", internal=True)
        self.silent = True
        self.commands = f"python __import__('{__name__}').MEETING.adopt_and_continue()"
        self.requests = Requests()
        self.lifted = Lifted()
        self.is_adopting = False

    def stop(self) -> bool:
        layout = selected_layout()
        if layout and layout.is_described:
            self.requests.answer(gdb.newest_frame())
            return False
        if layout or is_loader(gdb.current_progspace().filename):
            return not self.is_adopting
        if SIGNALS.has_runtime:
            gdb.write("tileemu: this process runs without the emulator\n")
        SIGNALS.note_runtime(False)
        return False

    def on_stop(self, event: gdb.StopEvent) -> None:
        """At `catch exec`, the user is to find the program. Running on makes gdb forget to finish with the catch."""
        points = getattr(event, "breakpoints", ())
        if self.is_adopting or self in points or not is_loader(gdb.current_progspace().filename):
            return
        if not gdb.selected_thread() or selected_layout() or not self.adopt():
            return
        commands = "".join(point.commands or "" for point in points).replace("silent\n", "", 1)
        for point in points:
            if point.temporary:
                point.delete()
        if commands:
            gdb.execute(commands)

    def on_exit(self, _event: object) -> None:
        if not self.is_adopting:
            self.lifted.put_back()

    def on_objfile(self, event: gdb.NewObjFileEvent) -> None:
        """The user's breakpoints are not for the loader, nor for a program at the wrong address."""
        if self.is_adopting or not gdb.selected_thread():
            return
        layout = layout_of(None)  # gdb 16 cannot unwind a frame while it follows a fork
        if is_loader(event.new_objfile.filename) or (layout and not layout.is_described):
            self.lifted.lift()

    def adopt(self) -> bool:
        self.is_adopting = True
        self.lifted.lift()
        try:
            was_loader = not selected_layout()
            if was_loader and not run_to("te_gdb_arrive"):
                return False
            layout = selected_layout()
            if not layout or (was_loader and not run_to(f"*{start_of(layout):#x}")):
                return False
            if was_loader:
                gdb.write(f"tileemu: the loader has loaded {path_of(layout)!r}\n")
            turn_to_program(layout)
            return True
        finally:
            self.lifted.put_back()
            self.is_adopting = False

    def adopt_and_continue(self) -> None:
        if self.adopt():
            gdb.execute("continue")


Place()
MEETING = Meeting()


def start() -> None:
    run("set startup-with-shell on")  # which runs the wrapper
    with contextlib.suppress(gdb.error):  # gdb 10 and later would take the loader when they attach
        run("set exec-file-mismatch off")
    gdb.events.new_objfile.connect(MEETING.on_objfile)
    gdb.events.stop.connect(MEETING.on_stop)
    gdb.events.exited.connect(MEETING.on_exit)
