"""Where pictures come from. Each source yields a name and a file."""

import io
import itertools
import subprocess
import threading
import time

START, END = b"\xff\xd8\xff", b"\xff\xd9"  # of a JPEG picture


def folder(path):
    """Yields each file that appears in the folder, and then moves it to done/ there, so a restart repeats nothing."""
    (done := path / "done").mkdir(parents=True, exist_ok=True)
    while True:
        for file in sorted(path.iterdir()):
            if file.is_file() and not file.name.startswith("."):
                yield file.name, file
                file.replace(done / file.name)
        time.sleep(0.5)


def camera(command):
    """Yields the newest picture that the command has printed. Those that came while we were busy are dropped."""
    newest, changed = [], threading.Condition()

    def offer(frame):
        with changed:
            newest[:] = [frame] if frame else [*newest, None]
            changed.notify()

    def read():
        pending, numbers = b"", itertools.count(1)
        with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE) as process:
            while chunk := process.stdout.read1(2**20):
                *frames, pending = (pending + chunk).split(END)
                for frame in (frame for frame in frames if START in frame):
                    offer((f"frame {next(numbers)}", io.BytesIO(frame[frame.index(START) :] + END)))
        offer(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: newest)
            frame = newest.pop(0)
        if frame is None:
            return
        yield frame
