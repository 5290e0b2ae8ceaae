import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support.models import NASTY

from nnship.commands.result_views import draw_result
from nnship.reports import stored, writers
from nnship.reports.compare import compare_runs
from nnship.reports.verdict import verdict

SHOWN = NASTY.replace("\x1b", "\\x1b").replace("\n", "\\n")


@pytest.fixture
def nasty(run):
    result = run["results"][0]
    result["layers"][0]["name"] = result["model"] = result["top"][0]["label"] = NASTY
    result |= {"passed": False, "problems": [NASTY]}
    return run


def written(document, path):
    writers.write(path, document)
    return path.read_text()


def test_terminal(nasty, capsys):
    draw_result(nasty["results"][0])
    shown = capsys.readouterr().out
    assert SHOWN in shown
    assert "\x1b" not in shown
    assert all("emulated" in line for line in shown.splitlines() if re.search(r"\bms\b", line))


def test_json(nasty, tmp_path):
    written(nasty, tmp_path / "run.json")
    assert stored.load(tmp_path / "run.json") == nasty["results"]


def test_csv_holds_no_formula(nasty, tmp_path):
    rows = list(csv.DictReader(io.StringIO(written(nasty, tmp_path / "run.CSV"))))
    assert (len(rows), rows[0]["name"], rows[0]["model"], rows[0]["emulated"]) == (7, f"'{SHOWN}", f"'{SHOWN}", "True")
    assert float(rows[1]["mean_ms"]) == nasty["results"][0]["layers"][1]["mean_ms"]


def test_junit(nasty, tmp_path):
    suite = ElementTree.fromstring(written(nasty, tmp_path / "run.xml")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert suite.find("testcase/failure").get("message") == SHOWN
    assert suite.find("testcase").get("name").endswith("(emulated)")


@pytest.mark.parametrize("kind", ["bench", "compare"])
def test_markdown_shows_names_as_they_are(kind, run, nasty, tmp_path):
    name = "``a` | @team #1 [x](y)"
    nasty["results"][0] |= {"model": name, "problems": [NASTY]}
    base = [result | {"passed": True} for result in run["results"]]
    document = (
        nasty if kind == "bench" else stored.document(kind, comparisons=compare_runs(base, nasty["results"], 0.05))
    )
    page = MarkdownIt().enable("table").render(written(document, tmp_path / "job.md"))
    root = ElementTree.fromstring(f"<page>{page}</page>")
    assert root.find("h2").text == f"nnship {kind}: 0 passed, 1 failed"
    result, what, time = root.findall("table/tbody/tr")[0]
    assert (result[0].text, what[0].text.startswith(f"{name} for "), "(emulated)" in time.text) == ("FAIL", True, True)
    assert root.find("ul/li/code").text.endswith(SHOWN) and not root.findall(".//a") + root.findall(".//img")


def test_trace(nasty, tmp_path):
    title, *events = json.loads(written(nasty, tmp_path / "run.trace.json"))["traceEvents"]
    layers = nasty["results"][0]["layers"]
    assert [(event["name"], event["dur"]) for event in events] == [(x["name"], 1000 * x["mean_ms"]) for x in layers]
    assert events[1]["ts"] == events[0]["dur"]
    assert "(emulated)" in title["args"]["name"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def bars(self):
        return [found["style"] for _, found in self.tags if found.get("class", "").startswith("bar ")]


def test_the_page_is_self_contained_and_names_stay_text(nasty, tmp_path):
    page = Page(written(nasty, tmp_path / "run.html"))
    assert not [tag for tag, found in page.tags if tag in ("script", "img", "link") or {"src", "href"} & found.keys()]
    assert SHOWN in page.text
    assert (len(page.bars()), "width:100.0%" in page.bars()) == (7, True)


def test_a_run_that_crashed_still_has_every_report(run, tmp_path):
    result = {key: value for key, value in run["results"][0].items() if not key.endswith("_ms")}
    crashed = result | {"passed": False, "problems": ["signal 11"], "layers": [], "outputs": [], "top": []}
    compared = stored.document("compare", comparisons=compare_runs(run["results"], [crashed], 0.05))
    for document in (run | {"results": [crashed]}, compared):
        for suffix in ("json", "xml", "html"):
            assert "signal 11" in written(document, tmp_path / f"run.{suffix}")
        assert ",False," in written(document, tmp_path / "run.csv")


def test_devices_that_gave_no_result_are_in_every_report(run, tmp_path):
    run |= {"failed": [{"device": "dead-pi", "message": "no answer"}], "skipped": ["spared-pi"]}
    for suffix in ("json", "csv", "xml", "html"):
        assert all(name in written(run, tmp_path / f"run.{suffix}") for name in ("dead-pi", "spared-pi"))
    assert ElementTree.parse(tmp_path / "run.xml").getroot().attrib == {"tests": "3", "failures": "2"}


# Reports what Chromium laid out. The page allows no script of its own, so a frame around it measures.
MEASURE = """<iframe src="page.html" width="1200" onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    document.body.textContent = 'MEASURED' + JSON.stringify({
        bars: all('.bar').map(bar => bar.offsetWidth),
        tallest: Math.max(...all('.histogram i').map(i => i.offsetHeight)),
        images: all('img').length, overflow: page.documentElement.scrollWidth > 1200})"></iframe>"""


@pytest.mark.real
@pytest.mark.parametrize("kind", ["bench", "compare"])
def test_chromium_draws_the_charts(run, chromium, tmp_path, kind):
    run["results"][0]["layers"][0]["name"] = NASTY * 5
    compared = stored.document(kind, comparisons=compare_runs(run["results"], run["results"], 0.05))
    written(compared if kind == "compare" else run, tmp_path / "page.html")
    (tmp_path / "frame.html").write_text(MEASURE)
    dom = chromium(tmp_path, "--allow-file-access-from-files", "--dump-dom", (tmp_path / "frame.html").as_uri())
    measured = json.loads(re.search(r"MEASURED(\{.*\})", dom)[1])
    assert len(measured["bars"]) == (14 if kind == "compare" else 7)
    assert 0 < min(measured["bars"]) < 90 < max(measured["bars"])
    assert (measured["tallest"], measured["images"], measured["overflow"]) == (96, 0, False)


def test_the_faster_route_has_the_longer_bar(run, tmp_path):
    fast = run["results"][0]
    slow = fast | {"route": "litert", "latency_ms": {name: 4 * value for name, value in fast["latency_ms"].items()}}
    document = stored.document("bench", results=[], verdicts=[verdict([fast, slow])])
    assert Page(written(document, tmp_path / "run.html")).bars() == ["width:100.0%", "width:25.0%"]
