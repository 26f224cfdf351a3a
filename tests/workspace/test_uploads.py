import os
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import pytest

from headrace.workspace import local_owner
from headrace.workspace.errors import TooLarge
from headrace.workspace.uploads import safe_name, upload


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Ventes été [2026].csv", "Ventes été [2026].csv"),
        ("../../up.csv", "up.csv"),
        ("C:\\fakepath\\orders.csv", "orders.csv"),
        ("..", "upload"),
        (".hidden.csv ", "hidden.csv"),
        ("what?*${x}\n\0.csv", "what___{x}__.csv"),
        ("con.csv", "_con.csv"),
        ("é" * 300 + ".csv", "é" * 100 + ".csv"),
    ],
)
def test_names_are_made_safe(given, kept):
    assert safe_name(given) == kept


def test_simultaneous_uploads_of_one_name_lose_nothing(workspace):
    def send(text):
        return upload(workspace, local_owner(), "a.csv", [text]).name

    texts = [b"%d" % (n % 4) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(send, texts))
    assert [(workspace.files / name).read_bytes() for name in names] == texts
    assert sorted(os.listdir(workspace.files)) == ["a (1).csv", "a (2).csv", "a (3).csv", "a.csv"]


def test_an_endless_upload_stops_at_the_limit_and_leaves_nothing(workspace):
    workspace.upload_limit = 2_000_000
    with pytest.raises(TooLarge, match="at most 2 MB"):
        upload(workspace, local_owner(), "a.csv", repeat(b"x" * 100_000))
    assert os.listdir(workspace.files) == []


def test_an_upload_is_not_seen_until_it_is_whole(workspace):
    def broken_off():
        yield b"a,b\n"
        assert not (workspace.files / "a.csv").exists()
        raise EOFError

    with pytest.raises(EOFError):
        upload(workspace, local_owner(), "a.csv", broken_off())
    assert os.listdir(workspace.files) == []
