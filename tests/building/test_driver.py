"""The compile driver, with the real cross compiler."""

import re

import pytest
from support.waiting import small_disk

from nnship.build.compile.driver import Driver
from nnship.build.compile.prelude import FEWEST_USERS
from nnship.build.compile.units import Unit
from nnship.engines.choose import choose_engine
from nnship.errors import BuildError
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import SILENT

COMPILER = "aarch64-linux-gnu-g++"
MAIN = "int a(); int b(); int main() { return 10 * a() + b(); }"
# Joined naively, b() would call a's overload and return 1, without any error.
OVERLOADS = {
    "a.cpp": "#define OWN 1\nnamespace { int pick(int) { return OWN; } } int a() { return pick(0); }",
    "b.cpp": "namespace { int pick(long) { return 2; } }\n#ifndef OWN\nint b() { return pick(0); }\n#endif",
    "main.cpp": MAIN,
}


@pytest.fixture
def build(emulator, each_engine, empty_cache, tmp_path):
    """Compiles, links and runs sources. Returns the exit code, the driver's tally and its notes."""

    def compile_and_run(files, folder="first try", flags=(), apart=(), light=(), **options):
        root, notes = tmp_path / folder, []
        root.mkdir(exist_ok=True)
        for name, text in files.items():
            (root / name).write_text(text)
        driver = Driver(each_engine, root, readable=[tmp_path], note=notes.append, **options)
        units = [Unit(str(root / name), f"{name}.o", (COMPILER, "-O1", *flags)) for name in files]
        objects = driver.compile(units, root, apart, light)
        driver.link([[COMPILER, *(unit.object for unit in units), "-o", "program"]], root, objects)
        return emulator.run([str(root / "program")], 60).code, driver.tally, notes

    return compile_and_run


def test_a_batch_means_the_same_as_its_single_files(build):
    code, tally, _ = build(OVERLOADS)
    assert (code, tally.compiled, tally.files_done) == (12, 1, 3)
    code, tally, _ = build(OVERLOADS, "single", batch=False)
    assert (code, tally.compiled) == (12, 3)


def test_a_batch_that_does_not_compile_falls_back_to_its_files(build):
    files = {
        f"{name}.cpp": f"namespace {name}n {{ int v = {value}; }} using namespace {name}n; int {name}() {{ return v; }}"
        for name, value in (("a", 3), ("b", 4))
    }
    code, tally, notes = build(files | {"main.cpp": MAIN})
    assert (code, tally.fallbacks, tally.files_done, tally.weight_done) == (34, 1, 3, tally.weight)
    assert "one at a time" in notes[0]


def test_the_first_real_error_is_shown_and_compiled_work_is_kept(build):
    noisy = "".join(f"#warning noise {number}\n" for number in range(300))
    with pytest.raises(BuildError) as raised:
        build(OVERLOADS | {"main.cpp": f"{noisy}int main() {{ return first_typo + second_typo; }}"})
    assert "main.cpp:301:21: error: 'first_typo' was not declared" in raised.value.message.splitlines()[0]
    assert "noise" not in raised.value.message
    build(OVERLOADS, "second try")
    _, tally, _ = build(OVERLOADS, "third try")
    assert tally.compiled == 0


def separately(**sources):
    """Enough files to be worth a precompiled header, each in a compile of its own."""
    fillers = {f"filler{number}": f"int filler{number};" for number in range(FEWEST_USERS)}
    files = {f"{name}.cpp": text for name, text in (fillers | sources).items()}
    return {"files": files, "apart": [[name] for name in files]}


def test_the_precompiled_header_is_read_and_costs_neither_the_cache_nor_the_same_bytes(build, tmp_path, monkeypatch):
    given, log = separately(main='#include <string>\nint main() { return std::stoi("12"); }'), []
    code, tally, _ = build(**given, flags=["-g", "-H"], log=log.append, jobs=2)
    assert (code, tally.compiled, tally.files_done, tally.fallbacks) == (12, 5, 5, 0)
    assert len([line for line in log if re.fullmatch(r"! .*\.gch", line)]) == 5
    assert not list(tmp_path.rglob("*.gch"))
    assert all("bits/basic_string.h" in path.read_text() for path in (tmp_path / "first try").glob("*.d"))
    assert build(**given, folder="cached", flags=["-g", "-H"])[1].compiled == 0
    monkeypatch.setenv("NNSHIP_CACHE", str(tmp_path / "another cache"))
    assert build(**given, folder="afresh", flags=["-g", "-H"])[1].compiled == 5
    assert (tmp_path / "afresh/program").read_bytes() == (tmp_path / "first try/program").read_bytes()


ARM_TYPES = """#include <cmath>
#include <arm_neon.h>
static_assert(sizeof(float16_t() * float16_t()) == sizeof(float), "");
float16_t logistic(float16_t x) { return 1.f / (1.f + std::exp(-x)); }
float fused(float16_t a, float16_t b, float16_t c) { return a * b + c; }
bfloat16_t first(bfloat16x8_t v, const bfloat16_t*) { return vgetq_lane_bf16(v, 0); }
float16x8_t twice(float16x8_t v, poly8x8_t) { return vaddq_f16(v, v); }
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
svfloat16_t scaled(svbool_t on, svfloat16x2_t v) { return svmul_x(on, svget2(v, 0), svget2(v, 1)); }
#endif
"""


@pytest.mark.parametrize("isa", ["armv8.6-a+fp16", "armv8.6-a+fp16+sve"])
@pytest.mark.parametrize("name", ["debian12-arm64", pytest.param("debian11-arm64", marks=pytest.mark.full)])
def test_arms_own_types_compile_as_they_do_without_batches(name, isa, engine, rpi4, tmp_path):
    engine = choose_engine(choose_toolchain(rpi4.adjusted(toolchain=name)))
    engine.prepare(SILENT)
    given, listings = separately(types=ARM_TYPES), []
    for file, text in given["files"].items():
        (tmp_path / file).write_text(text)
    units = [Unit(file, f"{file}.o", (COMPILER, "-O3", f"-march={isa}")) for file in given["files"]]
    for batch in (True, False):
        driver = Driver(engine, tmp_path, batch=batch)
        driver.compile(units, tmp_path, given["apart"])
        assert driver.tally.fallbacks == 0
        listings.append(driver.run([engine.toolchain.tool("objdump"), "-d", "types.cpp.o"]))
    assert "fmadd" in "".join(listings[0]) and listings[0] == listings[1]


def test_a_file_that_the_standard_headers_would_change_or_break_goes_without_them(build):
    steering = "#define _GLIBCXX_USE_CXX11_ABI 0\n#include <string>\nint a() { return sizeof(std::string) / 8; }"
    code, tally, _ = build(**separately(a=steering, b="int y1 = 2; int b() { return y1; }", main=MAIN), jobs=2)
    assert (code, tally.fallbacks, tally.files_done, tally.weight_done) == (12, 1, 7, tally.weight)


@pytest.mark.parametrize(
    ("flags", "levels"),
    [(["-O3"], ["-O1", "-O3"]), (["-O0"], ["-O0", "-O0"]), (["-O3", "-O3"], ["-O3", "-O3"])],
    ids=["release", "debug", "the profile's own level"],
)
def test_light_files_are_optimised_less_unless_another_level_was_asked_for(build, tmp_path, flags, levels):
    build(OVERLOADS, compiler_flags=[*flags, "-g"], light=["a.cpp"], batch=False)
    objects = [(tmp_path / "first try" / name).read_bytes() for name in ("a.cpp.o", "b.cpp.o")]
    assert [re.findall(rb" (-O\d)(?=[ \0])", data)[-1].decode() for data in objects] == levels


def test_an_inline_function_is_linked_from_a_fully_optimised_file(build):
    source = "[[gnu::noipa]] inline int shared() {{ return {}; }} int {}() {{ return shared(); }}"
    files = {"a.cpp": source.format(1, "a"), "b.cpp": source.format(3, "b"), "main.cpp": MAIN}
    assert build(files, compiler_flags=["-O3"], light=["a.cpp"], batch=False)[0] == 33


def killer(each_engine, tmp_path, condition):
    """Flags under which cc1plus gets the out-of-memory killer's signal while `condition` holds."""
    script = tmp_path / "bin" / "cc1plus"
    script.parent.mkdir()
    real = f'"$({COMPILER} -print-prog-name=cc1plus)"'
    script.write_text(f'#!/bin/sh\nif {condition}; then kill -KILL $$; fi\nexec {real} "$@"\n')
    script.chmod(0o755)
    return [f"-B{script.parent}/"]


def test_a_killed_compiler_is_named_and_the_build_goes_on_with_less(build, each_engine, tmp_path):
    flags = killer(each_engine, tmp_path, 'echo "$@" | grep -q batches/')
    code, tally, notes = build(OVERLOADS, flags=flags, jobs=2)
    assert (code, tally.fallbacks) == (12, 1)
    assert "want of memory; going on with 1 at once" in notes[0]


def test_a_compiler_that_is_always_killed_ends_the_build(build, each_engine, tmp_path):
    with pytest.raises(BuildError, match=r"was killed on .*\.cpp, most likely for want of memory"):
        build(OVERLOADS, flags=killer(each_engine, tmp_path, "true"))


def test_a_full_disk_is_named_and_poisons_nothing(build, tmp_path):
    files = OVERLOADS | {"big.cpp": "char big[3000000] = {1};"}
    with small_disk(tmp_path / "small", "1m") as resize:
        with pytest.raises(BuildError, match="the disk is full"):
            build(files, "small")
        resize("32m")
        assert build(files, "small")[0] == 12
