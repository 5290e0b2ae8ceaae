import pytest

from nnship.build.compile.batches import MOST_FILES, Batch, group
from nnship.build.compile.names import private_names, read_text
from nnship.build.compile.prelude import FEWEST_USERS, with_preludes
from nnship.build.compile.units import Unit, parse_commands


def grouped(tmp_path, files, apart=()):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    units = [Unit(name, f"{name}.o", ("g++",)) for name in files if name.endswith((".cpp", ".c"))]
    return sorted([unit.source for unit in batch.members] for batch in group(units, tmp_path, apart))


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("namespace a { namespace { int f(int x) { int inner; } struct S : B {}; } int shown(); }", {"f", "S"}),
        ("static const int table[] = {1, 2}; constexpr auto k = g(1); extern const int e = 1;", {"table", "k"}),
        ("using Alias = std::map<int, int>; using std::vector; using namespace std;", {"Alias"}),
        ("template <class T> T helper(T t) { return t; }", {"helper"}),
        ("template <class T> T shared(T t) { return t; } template int shared<int>(int);", set()),
        ("class Forward; const Thing& Owner::get() const { return t; }", set()),
        ('/* static int comment; */ const char* text() { return "static int literal; {"; }', set()),
    ],
)
def test_private_names(code, names):
    assert private_names(read_text(code).code) == names


def test_files_with_the_same_private_name_still_share_a_batch(tmp_path):
    same = "static int helper() { return 1; }"
    assert grouped(tmp_path, {"a.cpp": same, "b.cpp": same}) == [["a.cpp", "b.cpp"]]


@pytest.mark.parametrize(
    ("header", "source"),
    [
        ("#pragma once\nint helper(long);", '#include "h.h"\nstatic int helper(int) { return 1; }'),
        ("struct Unguarded {};", '#include "h.h"'),
        ("#pragma once\n#ifdef MODE\n#endif", '#define MODE\n#include "h.h"'),
        ("", "#define _FILE_OFFSET_BITS 64\n#include <cstdio>"),
        ("", '#pragma GCC target("+crc")'),
    ],
)
def test_what_renaming_cannot_hide_keeps_files_apart(tmp_path, header, source):
    assert grouped(tmp_path, {"h.h": header, "a.cpp": source, "b.cpp": source}) == [["a.cpp"], ["b.cpp"]]


def test_two_headers_with_one_include_guard_keep_their_files_apart(tmp_path):
    headers = {f"{name}.h": f"#ifndef SAME\n#define SAME\nstruct {name};\n#endif" for name in "ab"}
    sources = {"a.cpp": '#include "a.h"', "also_a.cpp": '#include "a.h"', "b.cpp": '#include "b.h"'}
    assert grouped(tmp_path, headers | sources) == [["a.cpp", "also_a.cpp"], ["b.cpp"]]


def test_listed_families_and_c_files_stay_apart(tmp_path):
    files = dict.fromkeys(["a.cpp", "b.cpp", "x1.cpp", "x2.cpp", "c.c"], "")
    assert grouped(tmp_path, files, [["x?.cpp"]]) == [["a.cpp", "b.cpp"], ["c.c"], ["x1.cpp", "x2.cpp"]]


def test_batches_are_bounded_and_hold_each_file_once(tmp_path):
    files = {f"{number:03}.cpp": "" for number in range(MOST_FILES + 5)}
    batches = grouped(tmp_path, files)
    assert [len(batch) for batch in batches] == [MOST_FILES, 5]
    assert [name for batch in batches for name in batch] == list(files)


def preluded(*commands):
    return with_preludes(
        [Batch((Unit(f"{n}.cpp", f"{n}.o", tuple(each.split())),), 1) for n, each in enumerate(commands)]
    )


def test_targets_share_a_prelude_unless_their_code_would_differ():
    targets = [
        f"g++ -O3 -DALL -DONLY{number} -Iown{number} -isystem other{number} -Wno-{number}" for number in range(4)
    ]
    batches, preludes = preluded(*targets, "g++ -O1 -DALL")
    assert {each.command for each in preludes.values()} == {("g++", "-O3", "-DALL")}
    assert [bool(batch.text) for batch in batches] == [True, True, True, True, False]


def test_a_prelude_gives_the_same_sources_wherever_the_compiler_and_the_build_are():
    def sources(place):
        batches, _ = preluded(*[f"{place}/bin/g++ -O3 -fdebug-prefix-map={place}=."] * FEWEST_USERS)
        return [(batch.source, batch.text) for batch in batches]

    assert sources("/usr") == sources("/home/me/cache")
    assert all(text for _, text in sources("/usr"))


def test_commands_are_split_into_compiles_and_the_rest():
    units, others = parse_commands(
        [
            'g++ -DA=\\"x\\" -I "in c" -MD -MT t.dir/a.o -MF a.d -o t.dir/a.o -c "my src/a.cpp"',
            ": && ar qc lib.a t.dir/a.o && ranlib lib.a && :",
        ]
    )
    assert units == [Unit("my src/a.cpp", "t.dir/a.o", ("g++", '-DA="x"', "-I", "in c"), "t")]
    assert units[0].include_folders == ("in c",)
    assert others == [["ar", "qc", "lib.a", "t.dir/a.o"], ["ranlib", "lib.a"]]
