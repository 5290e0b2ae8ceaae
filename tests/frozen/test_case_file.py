"""The file of NNAPI cases. A deploy of a released bundle runs that bundle's nnship-qualify."""

from frozen.release import RELEASE

from nnship.qualify.catalog import small_network
from nnship.qualify.released_case_file import released_case_file


def test_the_host_writes_what_the_released_host_wrote():
    samples = [small_network(number) for number in range(2)]
    assert released_case_file([samples[0].packed(samples)]) == (RELEASE / "small-network.cases").read_bytes()
