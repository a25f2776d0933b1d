"""gdb's side of `tileemu exec --gdb`: answers the runtime (runtime/gdb.c), unwinds its code, and adds `tile`."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import re
import signal
import struct
import subprocess
from typing import Callable, NamedTuple

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]

MAGIC = 0x21756D65656C6974
HEADER_REACH = 56  # from a block's header to the end of its call of the runtime
REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
CONTEXT_REGISTERS = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip".split()
CONTEXT_OFFSET = 40  # of those in a ucontext_t
TYPES = "u8 s8 u16 s16 u32 s32 u64 s64 f16 bf16 tf32 f32 e5m2 e4m3".split()
TILES, TILE_ROWS, ROW_BYTES, PAGE = 8, 16, 64, 4096
PROGRAM = f"/proc/{gdb.parse_and_eval('$tileemu_process')}/exe"


class Layout(NamedTuple):
    """The runtime's signal handler, the size of its stack, and offsets in a thread's state and in a call."""

    handler: int
    stack_size: int
    registers: int
    call: int
    call_pc: int
    call_here: int
    started: int
    inherited: int
    palette: int
    start_row: int
    rows: int
    colsb: int
    tiles: int


def read(address: int, size: int) -> bytes:
    """The program's memory, without gdb's breakpoints in it."""
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_numbers(address: int, form: str) -> tuple[int, ...]:
    return struct.unpack("<" + form, read(address, struct.calcsize("<" + form)))


def register(frame: gdb.Frame | gdb.PendingFrame, name: str) -> int:
    return int(frame.read_register(name)) % 2**64


def run(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def disable_breakpoints(address: int | None) -> list[gdb.Breakpoint]:
    """Switches off the user's breakpoints, or those at an address, and returns them."""
    chosen = [
        point
        for point in gdb.breakpoints()
        if point.enabled
        and point.visible
        and point.location
        and (address is None or any(place.address == address for place in getattr(point, "locations", ())))
    ]
    for point in chosen:
        point.enabled = False
    return chosen


def enable_breakpoints(points: list[gdb.Breakpoint]) -> None:
    for point in points:
        if point.is_valid():
            point.enabled = True


def keep_out_of_runtime(point: gdb.Breakpoint) -> None:
    """A function of the user's may have the name of one in the runtime."""
    for place in getattr(point, "locations", ()) if point.visible and point.location else ():
        if place.enabled and "tileemu-runtime" in (gdb.solib_name(place.address) or ""):
            place.enabled = False


class Redirect(gdb.Breakpoint):
    """Takes a thread that has come back to a trapping instruction on to that instruction's translation.

    It serves once: gdb asks breakpoints in the order of their making, and its own, which waits at the same
    place for the handler's return, must see the thread before it has been moved."""

    def __init__(self, address: int, entry: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        # The user's have had their hit for this pass, but another thread must not miss them.
        self.disabled = disable_breakpoints(address) if len(gdb.selected_inferior().threads()) == 1 else []
        self.thread = gdb.selected_thread().global_num
        self.entry = entry

    def finish(self) -> None:
        if self.is_valid():
            self.enabled = False
        enable_breakpoints(self.disabled)
        self.disabled = []

    def stop(self) -> bool:
        self.finish()
        run(f"set var $pc = {self.entry:#x}")
        return False


class MeetingPlace(gdb.Breakpoint):
    """The function of the dynamic linker that the runtime calls with its requests."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("_dl_debug_state", internal=True)
        self.runtime = runtime

    def stop(self) -> bool:
        frame = gdb.newest_frame()
        if register(frame, "rdi") == MAGIC:
            self.runtime.answer(*(register(frame, name) for name in ("rsi", "rdx", "rcx", "r8")))
            gdb.selected_inferior().write_memory(register(frame, "r9"), b"\1")
        return False


class Runtime:
    """What gdb does for the runtime, and knows of it."""

    def __init__(self) -> None:
        self.meeting_place: MeetingPlace | None = None
        self.layout: Layout | None = None
        self.lifted: list[gdb.Breakpoint] = []
        self.redirects: list[Redirect] = []
        self.silenced: dict[str, str] = {}  # how the user had each signal handled
        self.probes = 0

    def on_objfile(self, event: gdb.NewObjFileEvent) -> None:
        if not self.meeting_place and "/ld-" in event.new_objfile.filename:
            self.meeting_place = MeetingPlace(self)

    def answer(self, kind: int, first: int, second: int, third: int) -> None:
        requests: list[Callable[[], object]] = [
            lambda: self.learn_layout(first),
            lambda: self.lift(bool(first)),
            lambda: gdb.selected_inferior().write_memory(second, read(first, third)),
            lambda: self.redirect(first, second),
            lambda: run("handle SIGILL stop print"),
            lambda: self.silence_death(first),
            lambda: self.probe(bool(first)),
        ]
        requests[kind]()

    def learn_layout(self, address: int) -> None:
        self.layout = Layout(*read_numbers(address, f"{len(Layout._fields)}Q"))
        self.forget_process()

    def lift(self, lifted: bool) -> None:
        enable_breakpoints(self.lifted)
        self.lifted = disable_breakpoints(None) if lifted else []

    def redirect(self, address: int, entry: int) -> None:
        self.delete_spent_redirects()
        self.redirects.append(Redirect(address, entry))

    def delete_spent_redirects(self) -> None:
        """A breakpoint cannot be deleted while gdb is asking it whether to stop."""
        for point in self.redirects:
            if point.is_valid() and not point.enabled:
                point.delete()
        self.redirects = [point for point in self.redirects if point.is_valid()]

    def silence(self, name: str) -> None:
        stops, prints = run(f"info signals {name}").splitlines()[-1].split()[1:3]
        handling = "stop" if stops == "Yes" else "print" if prints == "Yes" else "noprint"
        self.silenced.setdefault(name, handling)
        run(f"handle {name} noprint")

    def silence_death(self, number: int) -> None:
        if number != signal.SIGILL:
            self.silence(signal.Signals(number).name)

    def restore_signals(self) -> None:
        while self.silenced:
            run("handle %s %s" % self.silenced.popitem())

    def probe(self, begins: bool) -> None:
        self.probes += 1 if begins else -1
        if begins:
            self.silence("SIGSEGV")
            self.silence("SIGBUS")
        elif self.probes == 0:
            self.restore_signals()

    def tidy(self, _event: object = None) -> None:
        run("handle SIGILL noprint")
        self.delete_spent_redirects()

    def forget_process(self) -> None:
        for point in self.redirects:
            point.finish()
        self.probes = 0
        self.restore_signals()

    def on_exit(self, _event: object) -> None:
        self.forget_process()
        self.lift(False)
        self.tidy()


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


def end_of_block(host_pc: int) -> int | None:
    """Where the program goes on after the translated block that this address is at the start of."""
    try:
        code = read(max(host_pc - HEADER_REACH, 0), HEADER_REACH)
    except gdb.MemoryError:  # the first block of an arena
        code = read(host_pc - host_pc % PAGE, host_pc % PAGE or 1)
    header = code.rfind(struct.pack("<Q", MAGIC), 0, -8)
    return struct.unpack_from("<Q", code, header + 8)[0] if header >= 0 else None


class Unwinder(gdb.unwinder.Unwinder):
    """Shows translated code, and the runtime behind it, as a function that the instruction called."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("tileemu")
        self.runtime = runtime

    @staticmethod
    def caller(frame: gdb.PendingFrame, layout: Layout) -> dict[str, int] | None:
        # A step through an inlined function enters the handler. As a call, gdb runs it to its return.
        if register(frame, "rip") == layout.handler:
            context = read_numbers(register(frame, "rdx") + CONTEXT_OFFSET, f"{len(CONTEXT_REGISTERS)}Q")
            return dict(zip(CONTEXT_REGISTERS, context))
        thread = register(frame, "gs_base")  # the runtime's stack ends here
        if not 0 <= thread - register(frame, "rsp") <= layout.stack_size:
            end = end_of_block(register(frame, "rip"))
            return {"rip": end, **{name: register(frame, name) for name in REGISTERS}} if end else None
        (call,) = read_numbers(thread + layout.call, "Q")
        (pc,), (here,) = read_numbers(call + layout.call_pc, "Q"), read_numbers(call + layout.call_here, "Q")
        saved = read_numbers(thread + layout.registers, f"{len(REGISTERS)}Q")
        return {"rip": end_of_block(here) or pc, **dict(zip(REGISTERS, saved))} if here else None

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        try:
            caller = self.caller(frame, self.runtime.layout) if self.runtime.layout else None
        except gdb.error:  # memory or a register that is not there: not one of the runtime's frames
            return None
        if not caller:
            return None
        word = frame.read_register("rsp").type
        info = frame.create_unwind_info(
            FrameId(gdb.Value(caller["rsp"] - 8).cast(word), gdb.Value(caller["rip"] - 1).cast(word))
        )
        for name, value in caller.items():
            info.add_saved_register(name, gdb.Value(value).cast(word))
        return info


class Tiles:
    """The emulated tile state of the selected thread."""

    def __init__(self, layout: Layout | None) -> None:
        thread = register(gdb.newest_frame(), "gs_base") if layout and gdb.selected_thread() else 0
        if not layout or not thread:
            raise gdb.GdbError("The program is not running under the emulator yet.")
        if read_numbers(thread + layout.started, "B")[0]:
            places = (layout.palette, layout.start_row, layout.colsb, layout.rows)
            self.data = read(thread + layout.tiles, TILES * TILE_ROWS * ROW_BYTES)
        else:  # the 64 bytes of a configuration that came from the thread's parent
            places = (layout.inherited, layout.inherited + 1, layout.inherited + 16, layout.inherited + 48)
            self.data = bytes(TILES * TILE_ROWS * ROW_BYTES)
        self.palette, self.start_row = (read_numbers(thread + place, "B")[0] for place in places[:2])
        colsb = read_numbers(thread + places[2], f"{TILES}H")
        rows = read_numbers(thread + places[3], f"{TILES}B")
        self.shapes = {tile: (rows[tile], colsb[tile]) for tile in range(TILES) if rows[tile]}

    def as_trace(self) -> str:
        """A text trace that ends in this state."""
        shapes = " ".join(f"tmm{tile}={rows}x{colsb}" for tile, (rows, colsb) in self.shapes.items())
        lines = [f".tilecfg config {shapes} palette={self.palette}", "ldtilecfg [config]"]
        for tile in self.shapes:
            data = self.data[tile * TILE_ROWS * ROW_BYTES :][: TILE_ROWS * ROW_BYTES]
            if any(data):
                lines.append(f".buffer t{tile} u8 {len(data)} = {{ {' '.join(map(str, data))} }}")
                lines.append(f"tileloadd tmm{tile}, [t{tile}], {ROW_BYTES}")
        return "\n".join(lines) + "\n"


class TileCommand(gdb.Command):
    """Show the emulated AMX state of the selected thread."""

    def __init__(self) -> None:
        super().__init__("tile", gdb.COMMAND_DATA, gdb.COMPLETE_COMMAND, prefix=True)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        raise gdb.GdbError(f'Undefined tile command: "{argument}". Try "help tile".')


class ConfigCommand(gdb.Command):
    """Show the tile configuration of the selected thread.
Usage: tile config"""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("tile config", gdb.COMMAND_DATA, gdb.COMPLETE_NONE)
        self.runtime = runtime

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        tiles = Tiles(self.runtime.layout)
        if not tiles.palette:
            gdb.write("palette 0: the tiles are not configured\n")
            return
        gdb.write(f"palette {tiles.palette}, start_row {tiles.start_row}\n")
        for tile, (rows, colsb) in tiles.shapes.items():
            gdb.write(f"tmm{tile}  {rows}x{colsb} bytes\n")


class PrintCommand(gdb.Command):
    """Show a tile of the selected thread as a matrix.
Usage: tile print[/x] tmmN[ROW,COLUMN] TYPE [vnni]

The index may be left out; 2:5 is a range without its end, and a bare colon is all.
TYPE is u8 s8 u16 s16 u32 s32 u64 s64 f16 bf16 tf32 f32 e5m2 or e4m3.
vnni unpacks B from its pairs or quads into the logical K x N, and /x shows bits.

  tile print tmm1 bf16
  tile print tmm2[0:4,:] s8 vnni"""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("tile print", gdb.COMMAND_DATA)
        self.runtime = runtime

    def complete(self, _text: str, word: str | None) -> list[str]:
        words = [f"tmm{tile}" for tile in range(TILES)] + TYPES + ["vnni"]
        return [candidate for candidate in words if candidate.startswith(word or "")]

    def invoke(self, argument: str, _from_tty: bool) -> None:
        """`tileemu debug` does the printing, so that both debuggers take the same words."""
        if not re.match(r"(/x\s+)?tmm", argument, re.IGNORECASE):
            raise gdb.GdbError("Name a tile and a type, as in: tile print tmm1 bf16")
        command = "print" + ("" if argument.startswith("/") else " ") + argument
        result = subprocess.run(
            [PROGRAM, "debug", "-e", "goto end", "-e", command, "-"],
            input=Tiles(self.runtime.layout).as_trace(),
            capture_output=True,
            text=True,
            check=False,
        )
        if result.stderr or result.returncode:
            raise gdb.GdbError(result.stderr.strip() or "tileemu debug failed.")
        gdb.write(result.stdout.partition("\n")[2])


def start() -> None:
    run("handle SIGILL noprint pass")
    runtime = Runtime()
    gdb.events.new_objfile.connect(runtime.on_objfile)
    gdb.events.breakpoint_created.connect(keep_out_of_runtime)
    gdb.events.breakpoint_modified.connect(keep_out_of_runtime)
    gdb.events.stop.connect(runtime.tidy)
    gdb.events.exited.connect(runtime.on_exit)
    gdb.unwinder.register_unwinder(None, Unwinder(runtime), replace=True)
    TileCommand()
    ConfigCommand(runtime)
    PrintCommand(runtime)


start()
