"""Whether a crash or a hang is the GPU's doing, found by running the same job without it."""

from dataclasses import replace

from nnship.routes.result import Run, Settings
from nnship.routes.route import Job, Route


def blame_gpu(run: Run, job: Job, route: Route, settings: Settings) -> str | None:
    """The problem to report, if the run died with an OpenCL driver open and the CPU's backends are not to blame."""
    if not (run.failure and run.gpu_driver and (run.failure.crashed or run.failure.is_from_opencl)):
        return None
    verb = "hangs" if run.failure.timed_out else "crashes" if run.failure.crashed else "fails"
    problem = f"GpuAcc {verb} with the OpenCL driver {run.gpu_driver}"
    others = [name for name in settings.backends if name != "GpuAcc"]
    if not others:
        return problem
    (on_cpu,) = route.run([replace(job, cases=job.cases[:1])], replace(settings, backends=tuple(others)))
    return None if on_cpu.failure else f"{problem}; the same bundle runs the model with --backends {','.join(others)}"


def is_worth_dissecting(run: Run) -> bool:
    """Whether trying each operator alone could tell more. A driver that hangs or cannot start would fail each."""
    return not (run.failure and run.gpu_driver and (run.failure.stage == "opencl" or run.failure.timed_out))
