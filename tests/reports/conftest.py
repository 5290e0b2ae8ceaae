import json
from pathlib import Path

import pytest
from support import browser


@pytest.fixture
def run():
    """A run that `bench` stored in format 1. Every later release must read this file as it is."""
    return json.loads((Path(__file__).parent / "format-1.json").read_text())


@pytest.fixture(scope="session")
def chromium():
    return browser.install()
