"""What `tileemu exec --gdb` has gdb read. The work is in the modules beside it, apart from the user's Python names."""

import os
import sys


def start_tileemu() -> None:
    """Leaves no compiled files in the installation."""
    before = sys.path, sys.dont_write_bytecode
    sys.path, sys.dont_write_bytecode = [os.path.dirname(__file__), *sys.path], True
    import tileemu_apx
    import tileemu_frames
    import tileemu_programs
    import tileemu_signals
    import tileemu_tiles

    sys.path, sys.dont_write_bytecode = before
    tileemu_signals.start()
    tileemu_programs.start()
    tileemu_frames.start()
    tileemu_tiles.start()
    tileemu_apx.start()


start_tileemu()
