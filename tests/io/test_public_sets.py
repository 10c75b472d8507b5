"""The public sets, on simulated files in their layouts."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from lab_files import AXIS, SPECTRA, assert_spectra, read, refusal, write

from difframan.cli import main
from difframan.io.public import wound

FILES = {"Corn": "C. striatum", "E.coli": "E. coli", "FAE": "E. faecalis", "PAO": "P. aeruginosa"}
FILES |= {"MSSA": "S. aureus", "Malt": "S. maltophilia"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the repository's layout on the loopback interface; gives its files and requests."""
    colonies = (
        tmp_path / "0507d1ff0894cb51c2a23ea916b914090f178b8e/data/Single Species Bacterial Colonies"
    )
    files, requests = [], []
    for short in FILES:
        folder = colonies / ("E. Coli" if short == "E.coli" else short) / f"Raw {short} csv"
        for ordinal in ("1st", "2nd", "3rd", "4th"):
            name = f"{short} {ordinal} Replicate_spectra.csv"
            files.append(write(folder / name, [AXIS, *SPECTRA[:2] + len(files)]))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(wound, "BASE_URL", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("DIFFRAMAN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files, requests
        http.shutdown()


def test_wound_bacteria_is_downloaded_once(server):
    data = read("wound-bacteria")
    assert_spectra(data, np.vstack([SPECTRA[:2] + index for index in range(24)]))
    assert data.labels.tolist() == np.repeat(list(FILES.values()), 8).tolist()
    assert data.groups.tolist() == np.repeat(["rep1", "rep2", "rep3", "rep4"], 2).tolist() * 6
    assert len(read("wound-bacteria")) == 48
    assert len(server[1]) == 24


def test_a_failed_download_is_not_kept(server):
    file = server[0][5]
    content = file.read_bytes()
    file.unlink()
    assert "could not download" in refusal("wound-bacteria")
    write(file, "<html>Please log in</html>")
    assert file.name in refusal("wound-bacteria")
    file.write_bytes(content)
    assert len(read("wound-bacteria")) == 48


def test_a_cached_file_is_never_deleted(server, tmp_path):
    read("wound-bacteria")
    cached = sorted(tmp_path.glob("cache/*/*.csv"))
    refusal("wound-bacteria", layout="columns")
    write(cached[0], "placed by hand, and damaged")
    assert str(cached[0]) in refusal("wound-bacteria")
    assert sorted(tmp_path.glob("cache/*/*.csv")) == cached
    assert len(server[1]) == 24


@pytest.fixture
def bacteria_id(tmp_path):
    np.save(tmp_path / "wavenumbers.npy", 1792.4 - 1410.42 * np.linspace(0, 1, 1000) ** 1.1)
    labels = {"reference": np.repeat(range(30), 2), "finetune": range(30), "test": range(30)}
    for split, numbers in (labels | {"2018clinical": [0, 2, 3, 5, 6]}).items():
        np.save(tmp_path / f"y_{split}.npy", np.array(numbers, float))
        np.save(tmp_path / f"X_{split}.npy", np.random.default_rng(0).random((len(numbers), 1000)))
    return tmp_path


def test_bacteria_id_isolates(bacteria_id):
    data = read(bacteria_id)
    np.testing.assert_array_equal(data.spectra, np.load(bacteria_id / "X_reference.npy")[:, ::-1])
    assert data.wavenumbers[[0, -1]] == pytest.approx([381.98, 1792.4])
    assert len(set(data.labels)) == 30
    assert data.labels[[0, 30, 59]].tolist() == ["C. albicans", "MSSA 3", "Group G Strep."]


@pytest.mark.parametrize(("task", "classes"), [("isolates", 30), ("treatments", 8), ("mrsa", 2)])
def test_the_commands_take_every_task(bacteria_id, tmp_path, task, classes):
    output = tmp_path / "converted" / "all.npz"
    output.parent.mkdir()
    flags = ["--split", "test", "--task", task, "-o", str(output)]
    assert main(["convert", str(bacteria_id), *flags]) == 0
    assert len(set(read(output).labels)) == classes


def test_bacteria_id_tasks(bacteria_id):
    treatments = read(bacteria_id, split="test", task="treatments").labels
    assert (len(treatments), len(set(treatments))) == (30, 8)
    assert treatments[[0, 5, 19, 22]].tolist() == [
        "Caspofungin",
        "Daptomycin",
        "Ciprofloxacin",
        "Meropenem",
    ]
    mrsa = read(bacteria_id, split="finetune", task="mrsa")
    assert mrsa.labels.tolist() == ["MSSA", "MSSA", "MRSA", "MRSA", "MSSA"]
    np.testing.assert_array_equal(
        mrsa.spectra, np.load(bacteria_id / "X_finetune.npy")[14:19, ::-1]
    )
    clinical = read(bacteria_id, split="2018clinical").labels.tolist()
    assert clinical == ["Meropenem", "TZP", "Vancomycin", "Penicillin", "Daptomycin"]


def test_bacteria_id_refusals(bacteria_id):
    assert "by treatment" in refusal(bacteria_id, split="2018clinical", task="mrsa")
    assert "no split '2019clinical'" in refusal(bacteria_id, split="2019clinical")
    np.save(bacteria_id / "y_test.npy", np.arange(1.0, 31))
    assert "from 0 to 29" in refusal(bacteria_id, split="test")
    (bacteria_id / "wavenumbers.npy").unlink()
    assert "wavenumbers.npy: this file of Bacteria-ID is missing" in refusal(bacteria_id)


@pytest.mark.parametrize(("split", "size"), [("2018clinical", 400), ("2019clinical", 100)])
def test_the_clinical_splits_keep_their_patients(tmp_path, split, size):
    np.save(tmp_path / "wavenumbers.npy", AXIS[:20])
    np.save(tmp_path / f"y_{split}.npy", np.repeat([0.0, 2, 3, 5, 6], 5 * size))
    np.save(tmp_path / f"X_{split}.npy", np.random.default_rng(0).random((25 * size, 20)))
    patients = read(tmp_path).groups.reshape(25, size)
    assert (patients == patients[:, :1]).all() and len(set(patients[:, 0])) == 25
