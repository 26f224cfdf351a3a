import os
import warnings
from pathlib import Path

import pytest

from benchmarks.server import running
from headrace.server.access import Access
from headrace.server.app import create_app

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Using `httpx` with")
    from fastapi.testclient import TestClient


@pytest.fixture
def home():
    return Path(os.environ["HEADRACE_HOME"])


@pytest.fixture
def client(home):
    """The whole application in this process, signed in. Workers start only if there is work."""
    app = create_app(home, Access("secret"), warm=False)
    headers = {"Authorization": "Bearer secret"}
    with TestClient(app, "http://127.0.0.1", headers=headers) as client:
        yield client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `headrace ui`, shared by the tests that compute."""
    with running(tmp_path_factory.mktemp("server"), cache_step_rows=5000) as server:
        yield server
