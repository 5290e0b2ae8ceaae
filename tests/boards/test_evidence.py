import json

from support import evidence

from nnship.boards.catalog import load_profile
from nnship.plan.plan import make_plan
from nnship.workflows.boards import EVIDENCE, evidence_key

AGAIN = "run ./invoke evidence, and commit what it writes"


def test_shipped_evidence_is_for_todays_plans():
    keys = {name: entry["key"] for name, entry in json.loads(EVIDENCE.read_text()).items() if "key" in entry}
    assert keys and keys == {name: evidence_key(make_plan(load_profile(name))) for name in keys}, AGAIN


def test_the_manual_and_boards_show_the_same_levels(nnship, empty_cache):
    page = evidence.PAGE.read_text()
    assert page == evidence.page(), AGAIN
    rows = [[cell.strip(" `") for cell in line.split("|")] for line in page.splitlines() if line.startswith("| `")]
    listed = nnship("boards", "--json").json["boards"]
    assert {row[1]: row[5] for row in rows} == {each["name"]: each["evidence"] for each in listed}
