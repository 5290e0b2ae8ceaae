"""One job folder, in a process of its own."""

import ctypes
import json
import os
import re
import resource
import shutil
import signal
import time
import traceback
from pathlib import Path

import numpy as np
from nnship_runner import machine
from nnship_runner.network import Network

_MOST_PROFILED_EVENTS = 4000  # printing Arm NN's profile takes time that is quadratic in them
_MOST_THREADS = 64
_PR_SET_PDEATHSIG = 1


def run_isolated(options, runtime, watcher, folder):
    job = Job(options, runtime, watcher, Path(folder))
    shutil.rmtree(job.out, ignore_errors=True)
    job.out.mkdir()
    child = os.fork()
    if child == 0:
        _run_child(job)
    status = os.waitpid(child, 0)[1]
    killed = os.WIFSIGNALED(status)
    job.record(signal=os.WTERMSIG(status) if killed else 0, exit=0 if killed else os.WEXITSTATUS(status))


def _run_child(job):
    code = 1
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        log = os.open(job.out / "log.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        for stream in (1, 2):
            os.dup2(log, stream)
        job.run()
        code = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


class Job:
    def __init__(self, options, runtime, watcher, folder):
        self._options, self._runtime, self._watcher, self._folder = options, runtime, watcher, folder
        self.out = folder / "out"
        self._network = None
        self._cpus = []
        self._layer_count = 0

    def record(self, **fields):
        """A line at a time, so that a crash keeps what was known before it."""
        with (self.out / "result.jsonl").open("a") as file:
            file.write(f"\n{json.dumps(fields)}\n")

    def run(self):
        try:
            self._load()
            for case in range(self._options.cases):
                self._run_case(case)
            if self._options.cases:
                self._measure()
                self._profile()
            self.record(partitions=self._network.partitions())
        except (RuntimeError, ValueError, OSError, MemoryError) as error:
            self.record(error=str(error) or type(error).__name__, **self._complaints())
        # Destroyed before the exit, because a corrupted heap often shows only then.
        self._network = None

    def _milliseconds(self, work):
        signal.alarm(self._options.timeout)
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    def _infer(self):
        return self._milliseconds(self._network.interpreter.invoke)

    def _load(self):
        options = self._options
        self.record(stage="pin", runtime=self._runtime.name)
        self._cpus = machine.pin(options.cpus, options.sysfs)
        threads = min(options.threads or len(self._cpus), _MOST_THREADS)
        self.record(stage="optimize" if self._watcher else "parse", cpus=self._cpus, threads=threads)

        def create():
            path = str(self._folder / "model.tflite")
            self._network = Network(self._runtime.interface, path, options, threads, self._watcher)

        loading = self._milliseconds(create)
        self.record(stage="load")
        loading += self._milliseconds(self._network.interpreter.allocate_tensors)
        layers = self._network.survey()
        self._layer_count = len(layers)
        self.record(stage="run", load_ms=loading, layers=layers, partitions=self._network.partitions())
        self.record(**self._complaints())

    def _run_case(self, case):
        interpreter = self._network.interpreter
        interpreter.reset_all_variables()
        for each in interpreter.get_input_details():
            values = np.fromfile(self._folder / "in" / f"{case}-{each['index']}.bin", each["dtype"])
            interpreter.set_tensor(each["index"], values.reshape(each["shape"]))
        milliseconds = self._infer()
        outputs = {
            int(each["index"]): interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()
        }
        if case == 0:
            described = [{"tensor": index, "type": it.dtype.name, "shape": it.shape} for index, it in outputs.items()]
            self.record(first_ms=milliseconds, outputs=described)
        for index, values in outputs.items():
            (self.out / f"{case}-{index}.bin").write_bytes(values.tobytes())

    def _measure(self):
        options = self._options
        if not options.runs:
            return
        for _ in range(options.warmup):
            self._infer()
        before = machine.conditions(self._cpus, options.sysfs)
        times = [self._infer() for _ in range(options.runs)]
        after = machine.conditions(self._cpus, options.sysfs)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        self.record(times_ms=times, before=before, after=after, peak_kb=peak)

    def _profile(self):
        """TF Lite's Python interface has no profiler, so only Arm NN's layers are timed."""
        if not (self._options.profiled_runs and self._watcher and self._watcher.networks()):
            return
        self.record(stage="profile")
        self._watcher.start_profiling()
        count = min(max(_MOST_PROFILED_EVENTS // self._layer_count, 1), self._options.profiled_runs)
        times = [self._infer() for _ in range(count)]
        (self.out / "profile.txt").write_text(self._network.profile(), encoding="utf-8")
        self.record(profiled_ms=times)

    def _complaints(self):
        """From the log, since the delegate tells its reasons nowhere else."""
        log = (self.out / "log.txt").read_text(encoding="utf-8", errors="replace")
        refused = dict.fromkeys(re.findall(r"(\w+): not supported by armnn:? ?(.*)", log))
        absent = re.findall(r"Requested unknown backend (\w+)", log)
        return {
            "messages": [f"refused by Arm NN: {kind}: {why or 'no support'}" for kind, why in refused],
            "unavailable": [{"backend": name, "reason": "Arm NN could not start it"} for name in absent],
        }
