"""Shows translated code, and the runtime behind it, as a function that the program's instruction called."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

from typing import NamedTuple

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]
from tileemu_inferior import MAGIC, Layout, layout_of, read, read_numbers, read_word, register

REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
CONTEXT_REGISTERS = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip".split()
CONTEXT_OFFSET = 40  # of those in a ucontext_t
SIGRETURN, LOAD_SIGRETURN = 15, bytes.fromhex("48c7c00f000000")  # its number, and `mov $15, %rax`
JUMP, JUMP_BYTES = 0xE9, 5
ENTRY_FORM, OFFSET_LIMIT = "QIIQ", 2**27  # a te_pc_map_entry, whose third member starts with its offset


def slot_at(layout: Layout, host_pc: int) -> int | None:
    arena = read_word(layout.arenas)
    while arena and not 0 <= host_pc - read_word(arena + layout.arena_start) < layout.arena_size:
        arena = read_word(arena + layout.arena_next)
    if not arena:
        return None
    slots, low, (high,) = read_word(arena + layout.slots), 0, read_numbers(arena + layout.slot_count, "I")
    while high - low > 1:
        middle = (low + high) // 2
        starts_below = read_word(slots + middle * layout.slot_size + layout.slot_start) <= host_pc
        low, high = (middle, high) if starts_below else (low, middle)
    return slots + low * layout.slot_size


def program_pc(layout: Layout, host_pc: int) -> int | None:
    """Where the program goes on, if this is translated code: as the block's header says, or else its map."""
    slot = slot_at(layout, host_pc)
    if not slot:
        return None
    start = read_word(slot + layout.slot_start)
    magic, end = read_numbers(start, "QQ")
    if magic == MAGIC:
        return end
    (count,) = read_numbers(slot + layout.entry_count, "I")
    words = read_numbers(read_word(slot + layout.entries), ENTRY_FORM * count)
    passed = [pc for pc, bits in zip(words[0::4], words[2::4]) if start + bits % OFFSET_LIMIT <= host_pc]
    return passed[-1] if passed else None


def after_detour(layout: Layout, pc: int) -> int | None:
    """The same for the jump in padding that stands for an earlier system call."""
    opcode, distance = read_numbers(pc, "Bi")
    end = program_pc(layout, pc + JUMP_BYTES + distance) if opcode == JUMP else None
    return end if end and end <= pc else None


def registers_in(context: int) -> dict[str, int]:
    return dict(zip(CONTEXT_REGISTERS, read_numbers(context + CONTEXT_OFFSET, f"{len(CONTEXT_REGISTERS)}Q")))


def past_sigreturn(caller: dict[str, int]) -> dict[str, int]:
    """That system call, which the caller may be at or just after, goes on where the signal came."""
    ends_handler = caller["rax"] == SIGRETURN and LOAD_SIGRETURN in read(caller["rip"] - 9, 9)
    return registers_in(caller["rsp"]) if ends_handler else caller


def caller_of(frame: gdb.PendingFrame, layout: Layout) -> dict[str, int] | None:
    # A step through an inlined function enters the handler. As a call, gdb runs it to its return.
    if register(frame, "rip") == layout.handler:
        context = registers_in(register(frame, "rdx"))
        return {**context, "rip": program_pc(layout, context["rip"]) or context["rip"]}
    thread = register(frame, "gs_base")  # the runtime's stack ends here
    if 0 <= thread - register(frame, "rsp") <= layout.stack_size:
        resume, saved = read_word(thread + layout.resume), read_numbers(thread + layout.registers, "16Q")
        return {"rip": program_pc(layout, resume) or resume, **dict(zip(REGISTERS, saved))}
    pc = program_pc(layout, register(frame, "rip")) or after_detour(layout, register(frame, "rip"))
    return {"rip": pc, **{name: register(frame, name) for name in REGISTERS}} if pc else None


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Unwinder(gdb.unwinder.Unwinder):
    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        layout = layout_of(frame)
        try:
            caller = caller_of(frame, layout) if layout else None
            caller = past_sigreturn(caller) if caller else None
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


def start() -> None:
    gdb.unwinder.register_unwinder(None, Unwinder("tileemu"), replace=True)
