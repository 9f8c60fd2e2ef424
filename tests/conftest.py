import os

import pytest
from hypothesis import settings

from tests.support.cli import run
from tests.support.harbor import QUIET
from tests.support.model_server import ModelServer
from tests.support.rows import REPO

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keeps the user's settings and caches out, and every default address on loopback."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "JUDGE_", "ORACLE_", "HF_", "OPENREWARD_")):
            del os.environ[name]
    with ModelServer() as unscripted:
        os.environ.update(
            QUIET,
            OPENAI_BASE_URL=unscripted.url,
            HF_ENDPOINT=unscripted.address,
            HF_HOME=str(tmp_path_factory.mktemp("huggingface")),
            HF_HUB_DISABLE_TELEMETRY="1",
            HF_UPDATE_DOWNLOAD_COUNTS="0",
            OPENREWARD_DISABLE_UPDATE_CHECK="1",
        )
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch):
    """A scripted endpoint that the settings point at."""
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def stored(tmp_path):
    """Unpacks real Harbor's jobs into the scratch folder; see tests/stored/README.md."""
    # Not tarfile, whose safe filter is missing from early Python 3.11.
    run("tar", "-xzf", REPO / "tests/stored/format-1.tar.gz", "--no-same-owner", "-C", tmp_path)
