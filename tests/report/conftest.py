import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from reader import Reader

# With these, Chromium contacts nothing.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def reader(browser):
    reader = Reader(browser)
    yield reader
    assert reader.complaints() == []


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """Writes the report of a model, which is given as text."""
    def export(text, *options):
        folder = tmp_path_factory.mktemp("report")
        (folder / "model.pbtxt").write_text(text)
        subprocess.run([os.environ["JITSCOPE"], "export", "model.pbtxt", "-o", "report.html", *options], check=True,
                       cwd=folder, env={**os.environ, "XDG_CACHE_HOME": str(folder)})
        return folder / "report.html"
    return export
