"""Answers the requests of runtime/gdb.c."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

from typing import Callable

import gdb  # type: ignore[import]
from tileemu_inferior import Lifted, read, register, run
from tileemu_signals import SIGNALS


class Redirect(gdb.Breakpoint):
    """Takes a thread that has come back to a trapping instruction on to that instruction's translation.

    It serves once: gdb asks breakpoints in the order of their making, and its own, which waits at the same
    place for the handler's return, must see the thread before it has been moved."""

    def __init__(self, address: int, entry: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.lifted = Lifted()
        # The user's have had their hit for this pass, but another thread must not miss them.
        if len(gdb.selected_inferior().threads()) == 1:
            self.lifted.lift(address)
        self.thread = gdb.selected_thread().global_num
        self.address, self.entry = address, entry

    def finish(self) -> None:
        if self.is_valid():
            self.enabled = False
        self.lifted.put_back()

    def stop(self) -> bool:
        self.finish()
        run(f"set var $pc = {self.entry:#x}")
        return False


class Requests:
    def __init__(self) -> None:
        self.redirects: list[Redirect] = []
        gdb.events.stop.connect(self.delete_spent_redirects)
        gdb.events.exited.connect(self.forget_process)

    def answer(self, frame: gdb.Frame) -> None:
        first, second, third = (register(frame, name) for name in ("rsi", "rdx", "rcx"))
        requests: list[Callable[[], object]] = [
            lambda: gdb.selected_inferior().write_memory(second, read(first, third)),
            lambda: self.redirect(first, second),
            lambda: SIGNALS.show(first, second),
            SIGNALS.shown,
            SIGNALS.lifted.lift,  # gdb would take the fatal signal for a breakpoint at its address
        ]
        requests[register(frame, "edi")]()

    def redirect(self, address: int, entry: int) -> None:
        """A signal may have kept the thread from its last redirect there, and it must not be moved twice."""
        for point in self.redirects:
            if point.is_valid() and (point.thread, point.address) == (gdb.selected_thread().global_num, address):
                point.finish()
        self.delete_spent_redirects()
        self.redirects.append(Redirect(address, entry))

    def delete_spent_redirects(self, _event: object = None) -> None:
        """A breakpoint cannot be deleted while gdb is asking it whether to stop."""
        for point in self.redirects:
            if point.is_valid() and not point.enabled:
                point.delete()
        self.redirects = [point for point in self.redirects if point.is_valid()]

    def forget_process(self, _event: object = None) -> None:
        for point in self.redirects:
            point.finish()
        self.delete_spent_redirects()
