import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.cli import NNSHIP, ROOT

NOBODY = 65534
# It may still read everything, since Python can be installed in root's home.
AS_NOBODY = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups --inh-caps +dac_read_search"
AS_NOBODY += " --ambient-caps +dac_read_search"


@pytest.mark.full
@pytest.mark.skipif(os.getuid() != 0 or not shutil.which("setpriv"), reason="becoming another user needs root")
def test_another_user_in_another_folder_with_another_engine_gets_the_same_bytes(bundle):
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        os.chown(home, NOBODY, NOBODY)
        checkout = shutil.copytree(ROOT, home / "another checkout", ignore=shutil.ignore_patterns(".*", "dist"))
        settings = {"HOME": home, "NNSHIP_CACHE": home / "cache", "PYTHONPATH": checkout / "src", "TZ": "Asia/Tokyo"}
        argv = [*AS_NOBODY.split(), *NNSHIP, "build", "--board", "rpi4", "--engine", "host", "--json"]
        done = subprocess.run(argv, cwd=home, env=os.environ | settings, capture_output=True, text=True, umask=0o077)
        assert done.returncode == 0, done.stderr[-3000:]
        (built,) = json.loads(done.stdout)["bundles"]
        assert Path(built["path"]).stat().st_uid == NOBODY
    assert all(package["compiler_runs"] for package in built["compiled"])
    assert built["sha256"] == bundle.sha256
