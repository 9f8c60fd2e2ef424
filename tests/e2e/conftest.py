import pytest

from tests.support.cli import CLBENCH, run
from tests.support.tools import BASE_IMAGE, require_engine


@pytest.fixture(scope="session")
def image():
    require_engine()
    tag = "localhost/context-tasks:test"
    run(CLBENCH, "image", "--tag", tag, "--base-image", BASE_IMAGE, "--agent", "codex@0.118.0", "--agent", "terminus-2")
    return tag
