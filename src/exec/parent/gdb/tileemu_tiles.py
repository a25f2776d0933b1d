"""The `tile` commands."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import re
import subprocess

import gdb  # type: ignore[import]
from tileemu_inferior import read, read_numbers, register, selected_layout

TYPES = "u8 s8 u16 s16 u32 s32 u64 s64 f16 bf16 tf32 f32 e5m2 e4m3".split()
TILES, TILE_ROWS, ROW_BYTES = 8, 16, 64
PROGRAM = f"/proc/{gdb.parse_and_eval('$tileemu_process')}/exe"


class Tiles:
    """The emulated tile state of the selected thread."""

    def __init__(self) -> None:
        layout = selected_layout()
        if not layout:
            raise gdb.GdbError("The program is not running under the emulator.")
        thread = register(gdb.newest_frame(), "gs_base")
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

    def __init__(self) -> None:
        super().__init__("tile config", gdb.COMMAND_DATA, gdb.COMPLETE_NONE)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        tiles = Tiles()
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

    def __init__(self) -> None:
        super().__init__("tile print", gdb.COMMAND_DATA)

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
            input=Tiles().as_trace(),
            capture_output=True,
            text=True,
            check=False,
        )
        if result.stderr or result.returncode:
            raise gdb.GdbError(result.stderr.strip() or "tileemu debug failed.")
        gdb.write(result.stdout.partition("\n")[2])


def start() -> None:
    TileCommand()
    ConfigCommand()
    PrintCommand()
