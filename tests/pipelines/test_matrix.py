from nnship.boards.catalog import board_files


def test_one_job_for_each_distinct_build(nnship, empty_cache):
    found = nnship("matrix", "--board", "all", "--json").json
    jobs = found["matrix"]["include"]
    boards = [name for job in jobs for name in job["boards"]] + [each["board"] for each in found["skipped"]]
    assert sorted(boards) == sorted(board_files())
    assert len({job["cache_key"] for job in jobs}) == len(jobs)
    assert ["imx8mp", "rpi3", "rpi4", "zero2w"] in [job["boards"] for job in jobs]
    assert not empty_cache.exists()


def test_keys_follow_the_bytes_and_not_the_machine(nnship, tmp_path):
    def job(*flags, cache="one"):
        ran = nnship("matrix", "--board", "mine.yaml", *flags, "--json", env={"NNSHIP_CACHE": tmp_path / cache})
        return ran.json["matrix"]["include"][0]

    (tmp_path / "mine.yaml").write_text("schema: 1\nextends: rpi4\n")
    plain, with_client = job(), job("--with", "nnapi-client")
    assert plain == job(cache="another") and plain["boards"] == ["mine.yaml"]
    assert with_client["cache_key"] != plain["cache_key"] and with_client["cache_key"].startswith(plain["restore_key"])
