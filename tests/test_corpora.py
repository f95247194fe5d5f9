"""The registry, downloads from a loopback server, and each corpus's loader."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from arasent import InputError, MissingResourceError, load_corpus
from arasent.cli import main
from arasent.data import registry
from arasent.data.corpora import LOADERS, load_judgements
from arasent.data.registry import Resource, fetch


@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [
        *[("astc", 58_751, 2), ("artwitter", 1_951, 2), ("syria-tweets", 2_000, 3), ("ajgt", 1_800, 2)],
        *[("astd", 10_006, 4), ("arsentd-lev", 4_000, 5), ("eesa", 4_100, 3), ("arsarcasm-v2", 15_548, 3)],
        *[("umsab-arabic", 3_033, 3), ("elsahar-reviews", 15_278, 3)],
    ],
)
def test_row_counts(real, name, rows, classes):
    real(name)
    table = load_corpus(name)
    assert (len(table), table.label.nunique()) == (rows, classes) and table.label.str.fullmatch("[a-z ]{5,}").all()


def test_sanad_has_seven_topics(real):
    folder = real("sanad")
    table = load_corpus("sanad")
    assert table.label.nunique() == 7 and len(table) == len(list(folder.glob("*/*.txt")))


def test_human_judgements(real):
    real("astc")
    judged = load_judgements()
    assert len(judged) == 3_608 and set(judged.label) == {"positive", "negative", "unknown"}


def test_formats_of_the_corpora_that_we_could_not_obtain(tmp_path):
    with zipfile.ZipFile(tmp_path / "balanced-reviews.zip", "w") as archive:
        rows = [
            "no\tHotel name\trating\tuser type\troom type\tnights\treview",
            '1\tه\t2\tف\tغ\tل\t"سيئ',
            "2\tه\t5\tف\tغ\tل\tرائع",
        ]
        archive.writestr("balanced-reviews.txt", "\r\n".join(rows).encode("utf-16"))
    assert LOADERS["hard"](tmp_path).to_numpy().tolist() == [['"سيئ', "negative"], ["رائع", "positive"]]
    (tmp_path / "a_reviews.tsv").write_text("label\ttext\nPositive\tرائع جدا\nMixed\tعادي جدا\n", encoding="utf-8")
    assert LOADERS["arabic-100k-reviews"](tmp_path).label.tolist() == ["positive", "mixed"]
    assert LOADERS["hussien-2016"](tmp_path).text.tolist() == ["رائع جدا", "عادي جدا"]


@pytest.fixture
def served(tmp_path, monkeypatch):
    "A registry of one file, on a loopback server; yields the server's copy."
    file = tmp_path / "site/owner/repository/abc123/data/tweets.txt"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"published")
    files = {"data/tweets.txt": hashlib.sha256(b"published").hexdigest()}
    toy = Resource("toy", "corpus", "Toy", "Author 2020", "MIT", "owner/repository", "abc123", files=files)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(registry, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(registry, "resources", lambda: {"toy": toy})
        monkeypatch.setenv("ARASENT_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        server.shutdown()


def test_first_use_downloads_and_gives_credit(served, capsys):
    assert (fetch("toy") / "tweets.txt").read_bytes() == b"published"
    assert "Cite Author 2020. Licence: MIT." in capsys.readouterr().err
    served.unlink()
    assert main(["data", "fetch", "toy"]) == 0
    (fetch("toy") / "tweets.txt").write_bytes(b"edited")
    with pytest.raises(MissingResourceError, match="not the published file"):
        fetch("toy")


@pytest.mark.parametrize(("content", "cause"), [(b"tampered", "checksum"), (None, "HTTPError")])
def test_a_bad_download_leaves_nothing(served, tmp_path, content, cause):
    served.write_bytes(content) if content else served.unlink()
    with pytest.raises(MissingResourceError, match=cause):
        fetch("toy")
    assert not list((tmp_path / "data/toy").iterdir())


def test_manual_and_unknown_resources_say_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ARASENT_DATA", str(tmp_path))
    with pytest.raises(MissingResourceError, match=r"mendeley.*sanad"):
        load_corpus("sanad")
    with pytest.raises(InputError, match="sample, astc"):
        load_corpus("atsc")
    assert main(["data", "list"]) == 0 and "Saad 2019. Licence: Apache-2.0" in capsys.readouterr().out
