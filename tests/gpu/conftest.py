import pytest
from support.gpu import build_driver, gpu_build


@pytest.fixture(scope="session")
def host():
    return gpu_build("host")


@pytest.fixture(scope="session")
def stand_in(host, tmp_path_factory):
    """The folder of the host's libOpenCL.so, for LD_LIBRARY_PATH."""
    return build_driver(host.plan, tmp_path_factory.mktemp("driver"), host.device.mesa)
