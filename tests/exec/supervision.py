"""supervision.py TILEEMU CASE: signals ./echo_signals, under exec, in one of the ways that it can be done."""
import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import termios
import time
from signal import SIGCONT, SIGINT, SIGKILL, SIGRTMAX, SIGRTMIN, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR1

CATCHABLE = [n for n in [*range(1, 32), *range(SIGRTMIN, SIGRTMAX)] if n not in (SIGKILL, SIGSTOP)]


class Job:
    def __init__(self, *arguments, under=(), **how):
        self.process = subprocess.Popen([*under, sys.argv[1], "exec", "-q", "--", "./echo_signals", *arguments],
                                        stdout=subprocess.PIPE, **(how or {"preexec_fn": os.setpgrp}))
        self.pid = self.process.pid
        self.program = int(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()

    def queue(self, number, value):
        assert ctypes.CDLL(None).sigqueue(self.pid, number, ctypes.c_void_p(value)) == 0

    def gets(self, number, value=0):
        line = self.process.stdout.readline().decode()
        assert line == f"{number:d} {value}\n", f"got {line!r}, not signal {number:d} with {value}"

    def gets_no_more(self):
        """The highest signal is taken last, by tileemu and by the program, so a second copy would come first."""
        self.queue(SIGRTMAX, 1)
        self.gets(SIGRTMAX, 1)

    def gets_once(self, number):
        self.gets(number)
        self.gets_no_more()

    def stops_with(self, number):
        status = os.waitpid(self.pid, os.WUNTRACED)[1]
        assert os.WIFSTOPPED(status) and os.WSTOPSIG(status) == number, hex(status)


def each_signal(job):
    with job:
        for number in CATCHABLE:
            for send in os.kill, os.killpg, os.kill:
                send(job.pid, number)
                job.gets_once(number)


def group_leader():
    each_signal(Job())


def session_leader():
    each_signal(Job(start_new_session=True))


def program_in_another_group():
    each_signal(Job("leaves"))


def pid_namespace():
    """There the group has no number. unshare is in it too, and ignores the signal."""
    def ignore():
        os.setpgrp()
        signal.signal(SIGRTMIN, signal.SIG_IGN)

    with Job(under=["unshare", "-Urpf", "--mount-proc", "--kill-child"], preexec_fn=ignore) as job:
        job.pid = int(subprocess.check_output(["pgrep", "-P", str(job.pid)]))
        for _ in range(3):
            os.killpg(job.process.pid, SIGRTMIN)
            job.gets_once(SIGRTMIN)


def bursts():
    with Job() as job:
        for _ in range(300):
            os.killpg(job.pid, SIGUSR1)
            job.gets(SIGUSR1)
        job.gets_no_more()
        for send in [os.kill, os.killpg] * 100:
            send(job.pid, SIGRTMIN)
        for value in range(200):
            job.queue(SIGRTMIN + 1, value)
        for _ in range(200):
            job.gets(SIGRTMIN)
        for value in range(200):
            job.gets(SIGRTMIN + 1, value)
        job.gets_no_more()


def job_control():
    with Job("stops") as job:
        for stop, number in (os.killpg, SIGTSTP), (os.kill, SIGTSTP), (os.killpg, SIGSTOP):
            for resume in os.killpg, os.kill:
                stop(job.pid, number)
                job.stops_with(number)
                resume(job.pid, SIGCONT)
                job.gets_once(SIGCONT)
        os.kill(job.program, SIGSTOP)
        job.stops_with(SIGSTOP)
        os.kill(job.program, SIGCONT)
        job.gets_once(SIGCONT)
        # As a shell kills a stopped job.
        os.killpg(job.pid, SIGTSTP)
        job.stops_with(SIGTSTP)
        os.killpg(job.pid, SIGTERM)
        os.killpg(job.pid, SIGCONT)
        job.gets(SIGTERM)
        job.gets_once(SIGCONT)


def terminal():
    keyboard, line = os.openpty()
    with Job(stdin=line, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as job:
        for key, number in (b"\x03", SIGINT), (b"\x1c", signal.SIGQUIT), (b"\x1a", SIGTSTP):
            os.write(keyboard, key)
            job.gets_once(number)
        # A hangup goes to the session's leader alone.
        os.close(keyboard)
        job.gets(signal.SIGHUP)
        job.gets_once(SIGCONT)


def every_child():
    with Job() as job:
        children = subprocess.check_output(["pgrep", "-P", str(job.pid)]).split()
        for child in children:
            os.kill(int(child), SIGUSR1)
        job.gets_once(SIGUSR1)
        for child in children:
            while "ShdPnd:\t0000000000000000" not in open(f"/proc/{int(child)}/status").read():
                time.sleep(0.05)
        os.kill(job.pid, SIGUSR1)
        job.gets_once(SIGUSR1)


signal.signal(signal.SIGALRM, lambda *_: sys.exit("still waiting after a minute"))
signal.alarm(60)
globals()[sys.argv[2]]()
