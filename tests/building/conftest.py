import pytest

from nnship.engines import containers
from nnship.engines.choose import choose_engine
from nnship.plan.plan import make_plan
from nnship.progress import SILENT


@pytest.fixture(scope="session", params=[pytest.param(name, marks=pytest.mark.real) for name in ("docker", "host")])
def each_engine(request, rpi4):
    if request.param == "docker" and not containers.connect():
        pytest.skip("no container engine answers")
    engine = choose_engine(make_plan(rpi4).toolchain, request.param)
    engine.prepare(SILENT)
    return engine
