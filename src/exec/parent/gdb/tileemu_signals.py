"""Has gdb pass the runtime's signals in silence, and treat them as the user wants when they are the program's."""

# gdb's module exists only inside gdb.
# mypy: allow-subclassing-any
from __future__ import annotations

import signal

import gdb  # type: ignore[import]
from tileemu_inferior import Lifted, run

OWNED = ("SIGILL", "SIGSEGV", "SIGBUS", "SIGSYS")
HIDDEN = "noprint pass"


def handling_of(name: str) -> str:
    stops, prints, passes = (word == "Yes" for word in run(f"info signals {name}").splitlines()[-1].split()[1:4])
    return ("stop" if stops else "nostop print" if prints else "noprint") + (" pass" if passes else " nopass")


class Signals:
    def __init__(self) -> None:
        self.wanted = {name: handling_of(name) for name in OWNED}
        self.expected: dict[int, str] = {}  # by thread, the program's own signal that it is about to get
        self.lifted = Lifted()
        self.has_runtime = True
        self.is_setting = False

    def apply(self, as_wanted: bool = False) -> None:
        self.is_setting = True
        try:
            for name in OWNED:
                shows = as_wanted or not self.has_runtime or name in self.expected.values()
                run(f"handle {name} {self.wanted[name] if shows else HIDDEN}")
        finally:
            self.is_setting = False

    def note_runtime(self, has_runtime: bool) -> None:
        self.has_runtime = has_runtime
        self.apply()

    def before_handle(self) -> None:
        """The user's `handle` starts from, and prints, what the user has set."""
        if not self.is_setting:
            self.apply(as_wanted=True)

    def after_handle(self) -> None:
        if not self.is_setting:
            self.wanted = {name: handling_of(name) for name in OWNED}
            self.apply()

    def show(self, number: int, pc: int) -> None:
        self.expected[gdb.selected_thread().global_num] = signal.Signals(number).name
        self.lifted.lift(pc)
        self.apply()

    def shown(self) -> None:
        if self.expected.pop(gdb.selected_thread().global_num, None):
            self.settle()

    def settle(self) -> None:
        if not self.expected:
            self.lifted.put_back()
        self.apply()

    def on_stop(self, event: gdb.StopEvent) -> None:
        if isinstance(event, gdb.SignalEvent) and event.stop_signal in OWNED:
            self.shown()

    def on_exit(self, _event: object) -> None:
        self.expected.clear()
        self.has_runtime = True
        self.settle()


SIGNALS = Signals()


def start() -> None:
    SIGNALS.apply()
    for hook, method in (("hook", "before_handle"), ("hookpost", "after_handle")):
        run(f"define {hook}-handle\npython __import__('{__name__}').SIGNALS.{method}()\nend")
    gdb.events.stop.connect(SIGNALS.on_stop)
    gdb.events.exited.connect(SIGNALS.on_exit)
