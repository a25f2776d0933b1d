"""What gdb lacks for Diamond Rapids: the text of its instructions, and r16 to r31."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import os
import subprocess

import gdb  # type: ignore[import]
from tileemu_inferior import read_numbers, register, selected_layout

LONGEST_INSTRUCTION = 15
EXTENDED = range(16, 32)


def extended_registers() -> dict[int, int]:
    layout = selected_layout()
    if not layout:
        raise gdb.GdbError("The program is not running under the emulator.")
    values = read_numbers(register(gdb.newest_frame(), "gs_base") + layout.registers, f"{EXTENDED.stop}Q")
    return {number: values[number] for number in EXTENDED}


class InfoCommand(gdb.Command):
    """Show the selected thread's r16 to r31, as they are in its innermost frame."""

    def __init__(self) -> None:
        super().__init__("info apx", gdb.COMMAND_STATUS)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        for number, value in extended_registers().items():
            gdb.write(f"r{number:<14}{value:<#20x}{value - (value >> 63 << 64)}\n")


class RegisterFunction(gdb.Function):
    """$apx(N): the selected thread's rN, for N from 16 to 31."""

    def __init__(self) -> None:
        super().__init__("apx")

    def invoke(self, number: gdb.Value) -> gdb.Value:
        if int(number) not in EXTENDED:
            raise gdb.GdbError("APX's registers are r16 to r31.")
        return gdb.Value(extended_registers()[int(number)]).cast(gdb.newest_frame().read_register("rax").type)


def start_disassembler() -> None:
    import gdb.disassembler  # type: ignore[import]

    class Disassembler(gdb.disassembler.Disassembler):
        """Leaves to gdb's own all that tileemu-disassembler does not claim."""

        def __init__(self) -> None:
            super().__init__("tileemu")
            self.child: subprocess.Popen[str] | None = None

        def ask(self, address: int, code: bytes) -> str:
            if not self.child or self.child.poll() is not None:
                path = os.path.join(os.path.dirname(__file__), "tileemu-disassembler")
                self.child = subprocess.Popen(
                    [path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
                )
            assert self.child.stdin and self.child.stdout
            print(f"{address:x} {code.hex()}", file=self.child.stdin, flush=True)
            return self.child.stdout.readline()

        def __call__(self, info: gdb.disassembler.DisassembleInfo) -> gdb.disassembler.DisassemblerResult | None:
            code = b""
            try:
                while len(code) < LONGEST_INSTRUCTION:
                    code += bytes(info.read_memory(1, len(code)))
            except gdb.MemoryError:  # the code ends here
                pass
            length, _, text = self.ask(info.address, code).strip().partition(" ")
            return gdb.disassembler.DisassemblerResult(int(length), text) if text else None

    gdb.disassembler.register_disassembler(Disassembler(), "i386:x86-64")


def start() -> None:
    InfoCommand()
    RegisterFunction()
    try:
        start_disassembler()
    except ImportError:  # it came with gdb 13
        pass
