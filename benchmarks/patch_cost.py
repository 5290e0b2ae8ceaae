"""What the patch series adds to a cold build of rpi4. Both sides compile at the same time, with one job each.

    .venv/bin/python benchmarks/patch_cost.py

A host's speed drifts by more than the cost that is measured here, so builds that run in turns cannot be compared.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from cold_build import cold_build, download

TARGET = 1.10


def compile_seconds(flags: list[str]) -> dict[str, float]:
    return {each["package"]: each["cpu_seconds"] for each in cold_build("--jobs", "1", *flags).packages}


def main() -> None:
    download(os.environ.get("NNSHIP_ENGINE", "auto"))
    with ThreadPoolExecutor() as pool:
        patched, unpatched = pool.map(compile_seconds, ([], ["--unpatched"]))
    for name, packages in (("patched", patched), ("unpatched", unpatched)):
        print(f"{name}: {sum(packages.values()):.0f} CPU s")
        for package, seconds in packages.items():
            print(f"  {package}: {seconds:.0f}")
    ratio = sum(patched.values()) / sum(unpatched.values())
    print(f"{ratio:.3f} times the CPU time; the target is under {TARGET}")
    sys.exit(ratio >= TARGET)


if __name__ == "__main__":
    main()
