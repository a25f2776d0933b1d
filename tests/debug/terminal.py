"""Drives `tileemu debug` through a pseudo-terminal: editing, completion, history and Ctrl-C.

The arguments are the command that runs tileemu. amx.tasm and long.tasm are in the working directory.
"""

import fcntl
import os
import pty
import select
import struct
import sys
import termios
import time

PROMPT = "(tileemu) "
PATIENCE = 30.0
UP, LEFT, ERASE, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x7f", "\x03", "\x04"


class Terminal:
    def __init__(self, trace: str) -> None:
        self.child, self.file = pty.fork()
        if self.child == 0:
            os.environ["TERM"] = "xterm"
            os.execvp(sys.argv[1], [*sys.argv[1:], "debug", trace])
        self.unread = ""
        self.expect("before #1")
        self.expect(PROMPT)

    def expect(self, text: str) -> str:
        """Returns what came before the text."""
        deadline = time.monotonic() + PATIENCE
        while text not in self.unread:
            if not select.select([self.file], [], [], max(0.0, deadline - time.monotonic()))[0]:
                sys.exit(f"no {text!r} after {self.unread!r}")
            self.unread += os.read(self.file, 4096).decode(errors="replace")
        before, _, self.unread = self.unread.partition(text)
        return before

    def wait_for_editing(self, wanted: bool) -> None:
        """The line editor turns the terminal's own editing off while it reads."""
        deadline = time.monotonic() + PATIENCE
        while bool(termios.tcgetattr(self.file)[3] & termios.ICANON) == wanted:
            if time.monotonic() > deadline:
                sys.exit(f"the line editor never {'started' if wanted else 'stopped'} reading")
            time.sleep(0.005)

    def press(self, keys: str) -> None:
        self.wait_for_editing(True)
        os.write(self.file, keys.encode())

    def ask(self, keys: str, answer: str) -> str:
        """Returns what followed the answer."""
        self.press(keys)
        self.expect(answer)
        return self.expect(PROMPT)

    def leave(self, keys: str) -> None:
        self.press(keys)
        try:
            while os.read(self.file, 4096):
                pass
        except OSError:  # how Linux says that the other end has closed
            pass
        status = os.waitpid(self.child, 0)[1]
        if status != 0:
            sys.exit(f"it ended with wait status {status}")


def edit_and_complete() -> None:
    terminal = Terminal("amx.tasm")
    terminal.ask("step\r", "before #2")
    terminal.ask("\r", "before #3")
    terminal.ask(UP + "\r", "before #4")
    terminal.ask("gotx" + ERASE + " 5" + LEFT * 2 + "o\r", "before #5")
    terminal.ask("bre\ttilest\t\r", "Breakpoint 1, tilestored")
    terminal.ask("reverse-\t", "reverse-step  reverse-continue")
    terminal.ask("s\t\r", "before #4")
    terminal.ask("stpe\r", "did you mean 'step'")
    terminal.ask("half a line" + CTRL_C, "\n")
    fcntl.ioctl(terminal.file, termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
    folded = terminal.ask("p tmm1 u8\r", "2x8 u8")
    if folded.count(" 0 |") != 2 or max(map(len, folded.splitlines()[1:])) > 30:
        sys.exit(f"not folded to 30 columns: {folded}")
    terminal.ask("goto 7\r", "before #7")
    terminal.leave(CTRL_D)


def remember_history() -> None:
    terminal = Terminal("amx.tasm")
    terminal.ask(UP + "\r", "before #7")
    terminal.leave("quit\r")


def interrupt() -> None:
    terminal = Terminal("long.tasm")
    terminal.press("continue\r")
    terminal.wait_for_editing(False)
    os.write(terminal.file, CTRL_C.encode())
    terminal.expect("Interrupted.")
    terminal.expect(PROMPT)
    terminal.ask("start\r", "before #1")
    terminal.leave("q\r")


edit_and_complete()
remember_history()
interrupt()
