"""Ordinary mistakes give a message that names the cause, and never a traceback."""

import difflib
import gzip
import json
import shutil
import tarfile
from types import SimpleNamespace

import pytest
from support.cli import ROOT
from support.waiting import small_disk

from nnship import errors
from nnship.devices.inventory import load_inventory
from nnship.devices.releases.history import History, Release
from nnship.devices.releases.store import Store
from nnship.errors import InputError, NnshipError
from nnship.files import replacing, temporary_directory
from nnship.workflows import releases, targets

NOBODY = "~nobody-of-that-name"
RECORD = json.loads(next(ROOT.glob("tests/frozen/17dcae7/on-a-board/releases/2-*/.nnship/release.json")).read_text())


@pytest.mark.parametrize(
    "line",
    [
        "smoke --board rpi4 --model {}/m.tflite",
        "smoke --board rpi4 --input {}/a.png",
        "smoke --board rpi4 --labels {}/labels.txt",
        "smoke --board rpi4 --report {}/r.html",
        "show --board {}/board.yaml",
        "build --board rpi4 --out {}/dist",
        "audit --board rpi4 --path {}/app",
        "compare --base {}/a.json --new b.json",
        "status --device pi --inventory {}/devices.yaml",
        "flash --board rpi4 --image os.img --to {}/card.img",
    ],
)
def test_the_home_of_an_unknown_user_is_named(in_process, line):
    assert NOBODY in in_process(*line.format(NOBODY).split(), code=2)["error"]["message"]


def write_inventory(folder, groups, devices=1):
    names = "".join(f"  pi-{at}: pi\n" for at in range(devices))
    (folder / "devices.yaml").write_text(f"schema: 1\ndevices:\n{names}groups:\n{groups}")
    return folder / "devices.yaml"


def test_groups_may_nest_deeply(tmp_path):
    chain = "".join(f"  g{at}: [g{at + 1}]\n" for at in range(5000))
    inventory = load_inventory(write_inventory(tmp_path, f"{chain}  g5000: [pi-0]\n"))
    assert [entry.name for entry in inventory.select(["g0"])] == ["pi-0"]


def test_only_the_first_misspelt_members_cost_a_search(tmp_path, monkeypatch):
    searches, search = [], difflib.get_close_matches
    monkeypatch.setattr(difflib, "get_close_matches", lambda *given, n: searches.append(1) or search(*given, n=n))
    path = write_inventory(tmp_path, f"  rack: [{', '.join(f'pj-{at}' for at in range(500))}]\n", 500)
    with pytest.raises(InputError, match=r"(?s)did you mean 'pi-0'.*and 400 more"):
        load_inventory(path)
    assert len(searches) == 10


def test_a_long_error_fits_a_screen_unless_verbose(nnship, tmp_path):
    (tmp_path / "nnship.yaml").write_text("schema: 1\n" + "".join(f"bord{at}: 1\n" for at in range(60)))
    brief, whole = (nnship("show", *flags, code=2).err.splitlines() for flags in ((), ("--verbose",)))
    assert (len(brief), len(whole)) == (22, 61) and brief[-3:] == whole[-3:]
    assert brief[10] == "  (40 more lines, which --verbose shows)"


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE])
def test_a_name_of_gigabytes_is_refused_before_it_is_read(in_process, tmp_path, kind):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = kind, 3 * 2**30
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(header.tobuf(tarfile.USTAR_FORMAT) + b"a" * 2**16))
    message = in_process("audit", "--board", "rpi4", "--path", "a.tar.gz", code=2)["error"]["message"]
    assert "name or header takes 3,221,225,472 bytes" in message


@pytest.mark.parametrize("place", [*RECORD, "smoke.system", "smoke.passed", *(f"board.{it}" for it in RECORD["board"])])
@pytest.mark.parametrize("value", [..., None, 0, "text", ["a"], {"a": 1}])
def test_an_edited_release_record_gives_no_fault_of_ours(place, value):
    record = json.loads(json.dumps(RECORD))
    *outer, name = place.split(".")
    holder = record[outer[0]] if outer else record
    holder.pop(name) if value is ... else holder.update({name: value})
    store = Store(SimpleNamespace(name="pi"), "/prefix")
    session = SimpleNamespace(store=store, device=None, entry=SimpleNamespace(name="pi"))
    release = Release("2-215fee97c1de", store._record(json.dumps(record)))
    assert releases._summary(session, release)["release"] == release.name
    assert History((release,), release).surplus(release, 1) == []
    assert len(release.changes_since_smoke({"os": "another"})) <= 1
    try:
        assert targets._target(session, release).board.abi == "arm64"
    except NnshipError as error:
        assert error.exit_code in (2, 4)


def test_an_ascii_locale_takes_a_path_with_other_letters(nnship, tmp_path):
    (tmp_path / "büro.yaml").write_text("schema: 1\nextends: rpi4\n")
    (tmp_path / "child.yaml").write_text("schema: 1\nextends: ./büro.yaml\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    assert nnship("show", "--board", "child.yaml", "--json", env=ascii_only).json["board"]["abi"] == "arm64"


def test_a_newline_in_a_path_cannot_pass_for_a_message(nnship, empty_cache):
    lines = nnship("smoke", "--board", "rpi4", "--model", "a\nhint: b.tflite", code=2).err.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["error", "  hint", "hint"]


@pytest.mark.parametrize("full", ["out", "tmp"])
@pytest.mark.parametrize("how", ["write", "copy", "copytree"])
def test_the_disk_that_is_full_is_the_one_named(tmp_path, full, how):
    for name in ("out", "tmp", "source"):
        (tmp_path / name).mkdir()
    (tmp_path / "source/big").write_bytes(bytes(2**21))
    with (
        small_disk(tmp_path / full, "1m"),
        pytest.raises(OSError) as raised,
        temporary_directory(tmp_path / "tmp") as temporary,
        replacing(tmp_path / "out/file") as partial,
    ):
        target = partial if full == "out" else tmp_path / temporary / "file"
        if how == "copytree":
            shutil.copytree(tmp_path / "source", target.parent, dirs_exist_ok=True)
        else:
            shutil.copyfile(tmp_path / "source/big", target) if how == "copy" else target.write_bytes(bytes(2**21))
    assert errors.from_os_error(raised.value).message == f"the disk is full at {tmp_path / full}"


def test_smoke_names_a_full_temporary_folder(nnship, bundle, tmp_path):
    with small_disk(tmp_path / "tmp", "24k"):
        ran = nnship("smoke", "--board", "rpi4", env={"TMPDIR": tmp_path / "tmp"}, code=3)
    assert f"the disk is full at {tmp_path / 'tmp'}" in ran.err
