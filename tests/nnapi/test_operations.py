import re

import numpy as np
import pytest
from support.cli import ROOT

from nnship.qualify import operations
from nnship.qualify.catalog import cases_for
from nnship.qualify.trials import CPU_DEVICE, TOGETHER

CLAIMS = [(name, kind.name) for name, kinds in operations.claimed().items() for kind in kinds]


@pytest.fixture(scope="module")
def coverage(trials, all_cases):
    return trials.cover(all_cases)


@pytest.mark.parametrize(("operation", "kind"), CLAIMS)
def test_each_claim_matches_numpy_on_every_device_that_takes_it(coverage, operation, kind):
    attempts = [each for each in coverage.attempts if (each.case.operation, each.case.kind.name) == (operation, kind)]
    assert {each.device for each in attempts} == {"armnn-CpuAcc", "armnn-CpuRef", CPU_DEVICE, TOGETHER}
    assert [(each.case.name, each.device, each.problem) for each in attempts if each.problem] == []
    assert all(each.supported for each in attempts if each.device in (CPU_DEVICE, TOGETHER))


def test_support_answers_tell_where_an_operation_then_runs(coverage):
    willing = {}
    for each in coverage.attempts:
        if each.supported:
            willing.setdefault(each.case.name, each.device)
    placed = {each.case.name: each.placed for each in coverage.attempts if each.device == TOGETHER}
    assert placed == {name: (device,) for name, device in willing.items()}
    assert set(willing.values()) == {"armnn-CpuAcc", "armnn-CpuRef", CPU_DEVICE}
    fast = (
        *("CONV_2D", "DEPTHWISE_CONV_2D", "GROUPED_CONV_2D", "CHANNEL_SHUFFLE", "L2_NORMALIZATION", "RNN"),
        *("INSTANCE_NORMALIZATION", "LOCAL_RESPONSE_NORMALIZATION", "POW, float32, its whole range, a"),
        *("LSTM, float32, p", "UNIDIRECTIONAL_SEQUENCE_LSTM, float32, p"),
    )
    assert [name for name, device in willing.items() if name.startswith(fast) and device != "armnn-CpuAcc"] == []


def test_a_fallback_is_logged_with_its_reason(trials):
    assert trials.cover(cases_for("CONCATENATION", operations.TYPES["U"])[:1]).problems == []
    assert "operation 0 (CONCATENATION) falls back to armnn-CpuRef; armnn-CpuAcc: Neon Concat" in trials.log


def test_the_table_in_the_docs_is_the_runtimes_list():
    assert len(operations.claimed()) == 102
    assert operations.markdown_table() in (ROOT / "docs/nnapi-operations.md").read_text()


def test_every_case_tells_a_right_answer_from_a_wrong_one(all_cases):
    for case in all_cases:
        right = [output.stored for output in case.outputs]
        assert case.problem([values.tobytes() for values in right]) is None, case.name
        assert case.problem([values.tobytes() for values in right], [(1, *values.shape) for values in right]), case.name
        if right[0].size:
            spoilt = [~values if values.dtype == bool else np.full_like(values, 100) for values in right]
            assert case.problem([values.tobytes() for values in spoilt]), case.name
        if len(np.unique(right[0])) > 1:
            assert case.problem([np.roll(values, 1).tobytes() for values in right]), case.name


def test_nan_is_a_wrong_answer():
    case = cases_for("EXP", operations.TYPES["F"])[0]
    assert "element 0 is nan" in case.problem([np.full_like(case.outputs[0].stored, np.nan).tobytes()])


def test_the_library_exports_what_its_headers_declare_and_no_more(bundle):
    from elftools.elf.elffile import ELFFile

    headers = [*(bundle.root / "include/android").iterdir(), bundle.root / "include/nnship/nnapi_report.h"]
    declared = {name for path in headers for name in re.findall(r"\b((?:ANeural|Nnship)\w+)\(", path.read_text())}
    with (bundle.root / "lib/libneuralnetworks.so").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        exported = {each.name for each in symbols if each.name and each["st_shndx"] != "SHN_UNDEF"}
    assert exported == declared
    # Clients infer the feature level from this one.
    assert "ANeuralNetworks_getRuntimeFeatureLevel" in exported
