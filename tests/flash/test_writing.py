"""What reaches the target, and what is left there when something goes wrong."""

import errno
import gzip
import lzma
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import zstandard
from support import cli
from support.os_images import MIB, WITH_SEED, make_image, sha256, untouched

from nnship.flash import media

AS_IT_IS = ("--first-boot", "none")
SURE = ("--yes", "--non-removable")


def zipped(data, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("README.txt", "not the image")
        archive.writestr("folder/os.img", data)
    return path.read_bytes()


def zstd_from_a_pipe(data, path):
    packer = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    return packer.compress(data) + packer.flush()


PACKERS = {
    "img": lambda data, path: data,
    "img.xz": lambda data, path: lzma.compress(data, preset=0),
    "img.gz": lambda data, path: gzip.compress(data, 1),
    "img.zst": lambda data, path: zstandard.ZstdCompressor(write_checksum=True).compress(data),
    "zip": zipped,
    "piped.zst": zstd_from_a_pipe,
    "in-two.gz": lambda data, path: gzip.compress(data[: 5 * MIB], 1) + gzip.compress(data[5 * MIB :], 1),
    "in-two.xz": lambda data, path: lzma.compress(data[:999], preset=0) + lzma.compress(data[999:], preset=0),
    "in-two.zst": lambda data, path: zstandard.compress(data[:999]) + zstandard.compress(data[999:]),
}
USUAL = list(PACKERS)[:5]


@pytest.fixture(scope="module")
def packed(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    for ending, pack in PACKERS.items():
        (folder / f"os.{ending}").write_bytes(pack(small.read_bytes(), folder / f"os.{ending}"))
    return lambda ending: folder / f"os.{ending}"


def looks_good(device):
    return subprocess.run(["blkid", "--probe", device], capture_output=True).returncode == 0


@pytest.mark.parametrize("ending", PACKERS)
def test_each_form_gives_the_same_bytes_whatever_its_name(flash, packed, small, tmp_path, ending):
    image = shutil.copy(packed(ending), tmp_path / "download")
    with untouched(image):
        result = flash("--image", image, "--to", "card.img", *AS_IT_IS, "--json").json
    assert sha256(tmp_path / "card.img") == sha256(small)
    assert (result["image"]["size"], result["cards"][0]["verified"]) == (11 * MIB, True)
    assert (tmp_path / "card.img").stat().st_blocks * 512 < 4 * MIB


@pytest.mark.parametrize("ending", ["img", "img.xz"])
def test_a_disk_gets_the_image_with_only_its_fat_partition_changed(flash, packed, small, loop, read_boot, ending):
    device, original = loop(), small.read_bytes()
    with untouched(packed(ending)):
        ran = flash("--image", packed(ending), "--to", device, "--hostname", "gate", *SURE)
    card = Path(device).read_bytes()
    assert card[:MIB] == original[:MIB] and card[3 * MIB : 11 * MIB] == original[3 * MIB :]
    assert card[11 * MIB :] == b"\xa5" * 4 * MIB + bytes(MIB), "only the end, where a spare GPT may be, is cleared"
    assert "hostname: gate" in (read_boot(device) / "user-data").read_text()
    assert "MB/s" in ran.err and "pi@gate.local" in ran.out


def test_a_size_that_is_no_whole_sector_is_written(flash, loop, tmp_path):
    device, data = loop(4), os.urandom(MIB + 700)
    (tmp_path / "odd.img").write_bytes(data)
    flash("--image", "odd.img", "--to", device, *AS_IT_IS, *SURE)
    assert Path(device).read_bytes().startswith(data)


@pytest.mark.parametrize("share", [0.3, 0.999])
@pytest.mark.parametrize("ending", [*USUAL, "piped.zst"])
def test_a_truncated_image_is_caught_before_the_first_byte(flash, packed, loop, tmp_path, ending, share):
    device, data = loop(12), packed(ending).read_bytes()
    (tmp_path / "cut").write_bytes(data[: int(len(data) * share)])
    with untouched(device):
        assert "truncated or damaged" in flash("--image", "cut", "--to", device, *SURE, code=2).err


@pytest.mark.parametrize("ending", USUAL[1:])
def test_damage_in_the_middle_leaves_a_blank_card_or_with_check_first_an_untouched_one(
    flash, packed, loop, tmp_path, ending
):
    device, data = loop(12), bytearray(packed(ending).read_bytes())
    data[len(data) * 9 // 10] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    with untouched(device):
        flash("--image", "damaged", "--to", device, "--check-first", *SURE, code=2)
    said = flash("--image", "damaged", "--to", device, *SURE, code=2).err
    assert "truncated or damaged" in said and "left blank" in said
    assert not looks_good(device)


def test_a_wrong_checksum_is_caught_before_the_first_byte(flash, packed, loop, tmp_path):
    device, image = loop(12), shutil.copy(packed("img.gz"), tmp_path)
    with untouched(device):
        assert "--sha256 says 000" in flash("--image", image, "--to", device, "--sha256", "0" * 64, *SURE, code=2).err
        (tmp_path / "SHA256SUMS").write_text(f"{sha256(image)}  other.img\n{'1' * 64} *os.img.gz\n")
        assert "SHA256SUMS says 111" in flash("--image", image, "--to", device, *SURE, code=2).err


def test_a_checksum_may_be_of_the_download_or_of_the_image_in_it(flash, packed, small, tmp_path):
    image = shutil.copy(packed("img.gz"), tmp_path)
    assert "no checksum" in flash("--image", image, "--to", "none.img", *AS_IT_IS).err
    for name, digest in (("os.img.sha256", sha256(small)), ("os.img.gz.sha256", sha256(image))):
        (tmp_path / name).write_text(f"{digest.upper()}  renamed\r\n")
        result = flash("--image", image, "--to", f"{name}.img", *AS_IT_IS, "--json").json
        assert (result["image"]["checksum"], result["warnings"]) == (f"sha256:{digest}", [])


def flip_on_flush(monkeypatch, backing, offset, at_flush):
    """Changes the file under the loop device, which no cached page of the device would show."""
    flush, count = media.Medium.flush, iter(range(1, 99))

    def flushing(self):
        flush(self)
        if next(count) == at_flush:
            with backing.open("r+b") as file:
                byte = os.pread(file.fileno(), 1, offset)[0]
                os.pwrite(file.fileno(), bytes([byte ^ 0x10]), offset)

    monkeypatch.setattr(media.Medium, "flush", flushing)


@pytest.mark.parametrize(
    ("offset", "at_flush"),
    [(3 * MIB + 5, 2), (5 * MIB, 2), (MIB + 100, 2), (450, 3)],
    ids=["data", "zeros", "fat", "mbr"],
)
def test_a_byte_flipped_on_the_card_is_caught(flash, small, loop, tmp_path, monkeypatch, offset, at_flush):
    device = loop()
    flip_on_flush(monkeypatch, tmp_path / "backing-0", offset, at_flush)
    assert "does not hold what was written" in flash("--image", small, "--to", device, *SURE, code=5).err
    assert not looks_good(device)
    assert not (tmp_path / "home/known_hosts").exists()


def test_without_read_back_the_same_flip_passes(flash, small, loop, tmp_path, monkeypatch):
    device = loop()
    flip_on_flush(monkeypatch, tmp_path / "backing-0", 3 * MIB + 5, 2)
    assert not flash("--image", small, "--to", device, "--no-verify", "--json", *SURE).json["cards"][0]["verified"]
    assert looks_good(device)


def test_reading_a_disk_goes_past_the_page_cache(loop, tmp_path):
    with open(loop(2), "rb", buffering=0) as cached, open(cached.name, "r+b", buffering=0) as ours:
        medium = media.DiskMedium(ours.fileno())
        assert os.pread(cached.fileno(), 1, 0) == b"\xa5"
        with (tmp_path / "backing-0").open("r+b") as backing:
            backing.write(b"x")
        assert (os.pread(cached.fileno(), 1, 0), bytes(medium.read(0, 1))) == (b"\xa5", b"x")


def fail_at(monkeypatch, kind, offset, error):
    write = kind.write

    def writing(self, at, data):
        if at <= offset < at + len(data):
            raise error
        write(self, at, data)

    monkeypatch.setattr(kind, "write", writing)


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt(), 130), (OSError(errno.EIO, "I/O error"), 3)])
def test_a_write_that_stops_leaves_no_good_card_and_no_changed_file(
    flash, small, loop, tmp_path, monkeypatch, error, code
):
    device = loop()
    flash("--image", small, "--to", device, *SURE)
    (tmp_path / "card.img").write_text("the old file")
    for kind in (media.DiskMedium, media.Medium):
        fail_at(monkeypatch, kind, 9 * MIB, error)
    assert "left blank" in flash("--image", small, "--to", device, *SURE, code=code).err
    assert not looks_good(device)
    assert "left as it was" in flash("--image", small, "--to", "card.img", "--yes", code=code).err
    assert [path.read_text() for path in tmp_path.glob("*card.img*")] == ["the old file"]


def test_kill_9_just_before_the_end_leaves_no_table_of_either_kind(flash, tools, loop, tmp_path):
    image = make_image(tools, tmp_path / "gpt.img", WITH_SEED, table="gpt", boot_mib=2)
    device = loop(image.stat().st_size / MIB)
    flash("--image", image, "--to", device, *SURE)
    assert b"No errors detected" in tools.run("sfdisk", "--verify", device)
    dying = (
        "import os; from nnship.flash import writer; from nnship.commands.program import main;"
        "writer._Write._read_back = lambda *_: os.kill(os.getpid(), 9); main()"
    )
    arguments = ["flash", "--image", image, "--to", device, "--no-bundle", *SURE]
    assert subprocess.run([sys.executable, "-c", dying, *arguments], capture_output=True).returncode == -signal.SIGKILL
    assert not looks_good(device) and b"EFI PART" not in Path(device).read_bytes()


@pytest.fixture
def mapped(tools, small, packed, tmp_path):
    """The image as .xz, beside the block map that bmaptool makes for it."""
    tools.run("bmaptool", "create", "-o", tmp_path / "os.img.bmap", small)
    return shutil.copy(packed("img.xz"), tmp_path)


def test_a_block_map_spares_the_holes_but_not_the_new_settings(flash, mapped, small, loop, read_boot):
    device, original = loop(), small.read_bytes()
    result = flash("--image", mapped, "--to", device, "--hostname", "gate", "--json", *SURE).json
    assert result["image"]["bmap"] == "os.img.bmap" and result["cards"][0]["written_bytes"] < 4 * MIB
    card = Path(device).read_bytes()
    for start in (3 * MIB, 6 * MIB, 7 * MIB, 10 * MIB):
        assert card[start : start + 300_000] == original[start : start + 300_000]
    assert card[4 * MIB : 6 * MIB] == b"\xa5" * 2 * MIB
    assert "hostname: gate" in (read_boot(device) / "user-data").read_text()
    flash("--image", mapped, "--to", device, "--no-bmap", *SURE)
    assert Path(device).read_bytes()[3 * MIB : 11 * MIB] == original[3 * MIB :]


def test_a_block_map_gives_the_size_that_a_piped_image_lacks_and_a_wrong_one_shows(
    flash, mapped, small, packed, tmp_path
):
    arguments = ("--bmap", "os.img.bmap", "--to", "card.img", "--yes", *AS_IT_IS)
    assert "Measuring" not in flash("--image", packed("piped.zst"), *arguments).err
    (tmp_path / "longer.zst").write_bytes(zstd_from_a_pipe(small.read_bytes() + bytes(MIB), None))
    assert "to the expected 11,534,336 bytes" in flash("--image", "longer.zst", *arguments, code=2).err
    assert sha256(tmp_path / "card.img") == sha256(small)


def test_a_block_map_that_is_not_this_images_is_caught(flash, mapped, small, loop, tmp_path):
    device, bmap, other = loop(), tmp_path / "os.img.bmap", bytearray(small.read_bytes())
    (tmp_path / "longer.img").write_bytes(other + bytes(4096))
    other[7 * MIB] ^= 1
    (tmp_path / "other.img").write_bytes(other)
    (tmp_path / "edited.bmap").write_text(bmap.read_text().replace("> 768-", "> 769-"))
    with untouched(device):
        assert "is for an image of" in flash("--image", "longer.img", "--bmap", bmap, "--to", device, *SURE, code=2).err
        assert (
            "its own checksum" in flash("--image", mapped, "--bmap", "edited.bmap", "--to", device, *SURE, code=2).err
        )
    assert "lack the checksum" in flash("--image", "other.img", "--bmap", bmap, "--to", device, *SURE, code=2).err
    assert not looks_good(device)


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"", "it is empty"),
        (b"QFI\xfb", "qemu-img convert"),
        (b"BZh9", "bunzip2"),
        (bytes(257) + b"ustar", "tar archive"),
    ],
)
def test_what_is_no_image_is_named(flash, tools, tmp_path, start, words):
    (tmp_path / "os.img").write_bytes(start + bytes(4096 * bool(start)))
    assert words in flash("--image", "os.img", "--to", "card.img", *AS_IT_IS, code=2).err
    assert not (tmp_path / "card.img").exists()


def test_dry_checks_the_image_and_changes_nothing(flash, small, loop, tmp_path):
    device = loop()
    flash("--image", small, "--to", "warm.img")  # --dry would not fetch mtools
    before = sorted(tmp_path.rglob("*"))
    with untouched(device):
        arguments = (
            "--board",
            "rpi4",
            "--image",
            small,
            "--to",
            device,
            "--non-removable",
            "--wait",
            "--hostname",
            "a",
        )
        result = cli.run("--dry", "flash", *arguments, "--json", cwd=tmp_path).json
    assert f"erase and write {device} (loop device, 16.8 MB) as a" in result["steps"]
    assert result["image"]["first_boot"] == "cloud-init" and sorted(tmp_path.rglob("*")) == before
