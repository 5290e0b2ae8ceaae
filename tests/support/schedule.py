"""A pytest plug-in that gives each test its tier, its time-out, and its place in a parallel run.

`--dist loadgroup --no-loadscope-reorder` hands the groups to the workers in the order that is set here.
"""

import pytest

_REAL_FIXTURES = {"bundle", "engine", "emulator", "rig", "tools"}
# They only end a hung test, and count its fixtures: any real test may have to wait for a cold build on a slow machine.
# pyproject.toml has the quick tests' limit.
_SECONDS = {"full": 4 * 3600, "real": 4500}
# One virtual board would outlast all the other tests, so these files, about half of the work, get a second.
_ON_THE_SECOND_BOARD = {
    "devices/test_application",
    "devices/test_fleet",
    "devices/test_interruptions",
    "devices/test_lock",
    "devices/test_operating",
}
# Of the files that need a bundle, these start first, so that the run does not end with one worker busy.
_LONGEST = (
    "routes/test_tf_lite",  # it builds `equipped_bundle`
    "routes/test_any_model",
    "building/test_nothing_lost",
    "frozen/test_task_json",
    "nnapi/test_android_cases",
    "nnapi/test_plugins",
    "inference/test_public_models",
    "inference/test_on_the_emulator",
    "nnapi/test_clients",
    "nnapi/test_contract",
    "pipelines/test_remote_cache",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _REAL_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.real)
        if seconds := [limit for tier, limit in _SECONDS.items() if item.get_closest_marker(tier)]:
            item.add_marker(pytest.mark.timeout(max(seconds)))
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(_group(item)))
    yield  # -m selects by those marks, and pytest makes its own order
    items.sort(key=_turn)


def _group(item):
    """A group runs on one worker, so a board boots once, and a file's own fixtures are made once."""
    if "rig" in item.fixturenames:
        return "second board" if _file(item) in _ON_THE_SECOND_BOARD else "first board"
    return f"{_file(item)} with a bundle" if "bundle" in item.fixturenames else _file(item)


def _turn(item):
    """The boards' tests take longest, and start the cold build. Whatever needs no bundle runs meanwhile."""
    if "rig" in item.fixturenames:
        return 0
    if "bundle" not in item.fixturenames:
        return 1
    return 2 + (_LONGEST.index(_file(item)) if _file(item) in _LONGEST else len(_LONGEST))


def _file(item):
    return f"{item.path.parent.name}/{item.path.stem}"
