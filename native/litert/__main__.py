"""nnship-runner's protocol, for stock TF Lite in the board's Python: alone, or with Arm NN's delegate.

These files run on Python 3.8 and later.
"""

import argparse
import os
import sys

from nnship_runner.network import Runtime
from nnship_runner.watcher import Watcher

PROTOCOL = 1


def parse(arguments):
    parser = argparse.ArgumentParser("nnship_runner")
    parser.add_argument("command", choices=["run"])
    parser.add_argument("--protocol", type=int, choices=[PROTOCOL])
    parser.add_argument("--delegate", help="the path of libarmnnDelegate.so")
    parser.add_argument("--backends", default="CpuAcc")
    parser.add_argument("--cpus", default="big")
    parser.add_argument("--sysfs", default="/sys")
    parser.add_argument("--cases", type=int, default=1)
    for name in ("threads", "warmup", "runs", "profiled-runs", "timeout"):
        parser.add_argument(f"--{name}", type=int, default=0)
    for name in ("fp16", "fast-math"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("folders", nargs="+")
    return parser.parse_args(arguments)


def main():
    options = parse(sys.argv[1:])
    # Or importing numpy starts a thread for each core, and each job is a fork.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Before numpy and TF Lite, which would bring the board's libstdc++ where the bundle has a newer one.
    watcher = Watcher(options.delegate) if options.delegate else None
    from nnship_runner.job import run_isolated

    runtime = Runtime(for_delegate=bool(watcher))
    for folder in options.folders:
        run_isolated(options, runtime, watcher, folder)


if __name__ == "__main__":
    main()
