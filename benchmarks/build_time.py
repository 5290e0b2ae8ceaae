"""A cold `build --board rpi4` against Arm's own recipe. In full it takes both cores of a small host for two hours.

    .venv/bin/python benchmarks/build_time.py [--ours | --sample COMPILES [--arms]]

The two run at the same time, and ours again and again until Arm's ends, so that a host whose speed drifts costs both
alike. Each of our builds gives one ratio. Both have the same engine, compiler, sources, backends and job count, and
neither is charged for downloads. Ours also pays for Conan, the runner, packing, the audit and the emulated run. The
ratio leaves out the NNAPI runtime, which Arm's recipe lacks.

--sample runs only so many of Arm's compiles, picked at random, and scales their CPU time up.
--ours and --arms run one side alone.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import arms_recipe
from arms_recipe import Cost
from cold_build import cold_build, download

from nnship.cache import scratch
from nnship.engines.capacity import jobs_for

TARGET, MOST_CRITICAL = 10, 0.1


def ours(jobs: int) -> tuple[Cost, float]:
    """The cost without the NNAPI runtime, and the share of the whole build that is its critical path."""
    built = cold_build("--engine", "docker", "--jobs", str(jobs))
    packages, seconds, on_the_host = built.packages, built.seconds, built.own_cpu_seconds
    for each in packages:
        print(
            f"  {each['package']}: {each['cpu_seconds']:.0f} CPU s, {each['critical_seconds']:.0f} on the critical path"
        )
    print(f"  outside the containers: {on_the_host:.0f} CPU s, all on the critical path")
    cpu_seconds, critical = (
        sum(each[key] for each in packages) + on_the_host for key in ("cpu_seconds", "critical_seconds")
    )
    whole = shown(Cost("nnship", sum(each["compiler_runs"] for each in packages), cpu_seconds, seconds))
    print(f"  its critical path is {critical / cpu_seconds:.0%} of its CPU time; the target is {MOST_CRITICAL:.0%}")
    kept = 1 - sum(each["cpu_seconds"] for each in packages if each["package"] == "nnapi") / cpu_seconds
    return replace(whole, cpu_seconds=cpu_seconds * kept, seconds=seconds * kept), critical / cpu_seconds


def shown(cost: Cost) -> Cost:
    doubt = f" ± {cost.doubt:.0f}" if cost.doubt else ""
    wall = f", {cost.seconds:.0f} s" if cost.seconds else ""
    print(f"{cost.name}: {cost.compiles} compiles, {cost.cpu_seconds:.0f}{doubt} CPU s{wall}", flush=True)
    return cost


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--ours", action="store_true")
    parser.add_argument("--arms", action="store_true")
    given = parser.parse_args()
    plan, engine = download("docker")
    jobs = jobs_for(engine.capacity())
    with scratch() as work, ThreadPoolExecutor() as pool:
        if given.ours:
            return ours(jobs)[1] <= MOST_CRITICAL
        recipe = arms_recipe.Recipe(plan, engine, work)
        running = pool.submit(lambda: recipe.estimate(given.sample) if given.sample else recipe.build(jobs))
        builds = []
        while not given.arms and not running.done():
            builds.append(ours(jobs))
        arms = shown(running.result())
    if given.arms:
        return True
    # The last one had the host to itself for a part of its time.
    costs, critical = zip(*(builds[:-1] or builds), strict=True)
    ratios = {
        "CPU": [(arms.cpu_seconds + off) / each.cpu_seconds for each in costs for off in (-arms.doubt, arms.doubt)]
    }
    if arms.seconds:
        ratios["wall"] = [arms.seconds / each.seconds for each in costs]
    for name, each in ratios.items():
        print(
            f"{min(each):.1f} to {max(each):.1f} times less {name} time, in {len(costs)} builds; the target is {TARGET}"
        )
    return min(map(min, ratios.values())) >= TARGET and max(critical) <= MOST_CRITICAL


if __name__ == "__main__":
    sys.exit(not main())
