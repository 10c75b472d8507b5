"""The command, and its page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.evaluation import Settings, evaluate

LABELS = ["<b>x</b>", r"$\frac$ & $5", "_大腸菌", '"><script>a()</script>', "{{ 7*7 }}\x07"]
REPLICATES = ["<i>1</i>", "../2"]
# Opens the report in a frame, and writes down what the browser made of it.
PROBE = """<meta charset="utf-8"><iframe src="out/report.html" width="420"></iframe>
<iframe src="out/report.html" width="1100"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const texts = query => all(query).map(node => node.textContent);
  const svg = image => new DOMParser().parseFromString(new TextDecoder().decode(
    Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt(0))), "image/svg+xml");
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, opening: page.querySelector("main > *").innerText,
    classes: texts("#classes tbody th"), replicates: texts("#splits tbody th"),
    markup: all("script, i, th *").length,
    addresses: all("[src], [href]").map(node => (node.src || node.href).slice(0, 5)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    hidden: [...frames[1].document.querySelectorAll(".scroll")].map(
      box => box.scrollWidth - box.clientWidth),
    pictures: all("img").map(image => ({alt: image.alt, width: image.naturalWidth,
      texts: [...svg(image).querySelectorAll("text")].map(node => node.textContent)})),
  });
};</script>"""


@pytest.fixture(scope="module")
def report(lab, quick, tmp_path_factory):
    data = lab(np.repeat(LABELS, 8), np.tile(REPLICATES, 20))
    folder = tmp_path_factory.mktemp("report") / "out"
    return evaluate(data, folder, settings=replace(quick, curve=[2]), name="</title><i>lab")


@pytest.fixture(scope="module")
def seen(report):
    names = (os.environ.get("DIFFRAMAN_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        stop = pytest.fail if os.environ.get("DIFFRAMAN_REQUIRE_BROWSER") else pytest.skip
        stop("no Chromium on PATH, and none named in DIFFRAMAN_BROWSER")
    probe = report.page.parent.with_name("probe.html")
    probe.write_text(PROBE, encoding="utf-8")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--allow-file-access-from-files", f"--user-data-dir={probe.with_name('profile')}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    command = [browser, *flags, "--dump-dom", probe.as_uri()]
    page = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120)
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page.stdout, re.DOTALL)[1]))


def test_users_text_stays_text_in_the_browser(seen):
    assert seen["classes"] == sorted(LABELS)
    assert sorted(seen["replicates"]) == sorted(REPLICATES)
    assert seen["title"].endswith("</title><i>lab") and seen["markup"] == 0


def test_every_picture_is_drawn_and_shows_labels_as_typed(seen):
    assert all(picture["width"] > 0 for picture in seen["pictures"])
    texts = {picture["alt"]: picture["texts"] for picture in seen["pictures"]}
    for subject in (
        "Mean and range",
        "Raman figures",
        "Confusion matrix",
        "ROC",
        "principal components",
    ):
        assert set(LABELS[:3]) <= set(next(texts[alt] for alt in texts if subject in alt)), subject
    for subject in ("number of real spectra", "closest pairs"):
        assert any(subject in alt for alt in texts)


def test_the_page_opens_with_the_verdict_stands_alone_and_fits_a_phone(seen, report):
    verdict = report.results["verdict"]
    assert (
        seen["opening"].startswith(verdict["headline"]) and verdict["evidence"] in seen["opening"]
    )
    assert set(seen["addresses"]) == {"data:"}
    assert seen["overflow"] == 0


def test_no_table_loses_a_column_on_a_laptop(seen):
    assert len(seen["hidden"]) == 5 and not any(seen["hidden"])


def test_each_figure_of_the_page_is_a_png_and_an_svg_file(report):
    folder = report.page.with_name("figures")
    count = report.page.read_text("utf-8").count("<img")
    assert count == len(list(folder.glob("*.svg"))) == len(list(folder.glob("*.png"))) >= 9
    assert all(imread(file).std() > 0.02 for file in folder.glob("*.png"))


def test_the_scores_can_be_worked_out_from_the_predictions(lab, tmp_path):
    patients = np.arange(72) // 4
    data = lab(np.array(["=a", "b", "c"])[patients % 3], patients, height=0.8)
    data = replace(data, synthetic=np.arange(72) == 0)
    evaluate(data, tmp_path, settings=Settings(methods=["linear", "pca-lda"], curve=()))
    spectra, samples, scores = (
        pd.read_csv(tmp_path / f"{name}.csv").query("method == 'linear'")
        for name in ("predictions", "sample_predictions", "scores")
    )
    assert sorted(spectra["row"]) == list(range(2, 73)) and "'=a" in set(spectra["label"])
    assert (spectra["replicate"] == patients[spectra["row"] - 1]).all()
    means = spectra.groupby("replicate")["p(b)"].mean()
    assert samples["p(b)"].tolist() == pytest.approx(means[samples["replicate"]].tolist(), abs=1e-6)
    for per, table in (("spectrum", spectra), ("sample", samples)):
        truth, called = table["label"] == "b", table["predicted"] == "b"
        expected = {
            "balanced accuracy": balanced_accuracy_score(table["label"], table["predicted"]),
            "sensitivity": recall_score(truth, called),
            "specificity": recall_score(~truth, ~called),
            "auc": roc_auc_score(truth, table["p(b)"]),
        }
        own = scores[(scores["per"] == per) & (scores["class"].fillna("b") == "b")]
        found = dict(zip(own["measure"], own["percent"] / 100, strict=True))
        assert found == pytest.approx(expected, abs=1e-4) and found["auc"] < 1

    # A later report leaves no table or figure of this one behind.
    evaluate(replace(data, groups=None), tmp_path, settings=Settings(methods="pls-da", curve=()))
    assert not (tmp_path / "sample_predictions.csv").exists()
    assert [file.name for file in tmp_path.glob("figures/confusion*.svg")] == [
        "confusion-pls-da.svg"
    ]


def test_the_classical_methods_load_no_torch(tmp_path):
    data = simulate(6, classes=2, points=80).save(tmp_path / "lab.npz")
    code = "import sys; from difframan.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    methods = ["--method", "classifier", "linear", "pls-da", "pca-lda"]
    command = [sys.executable, "-c", code, "evaluate", data, "-o", tmp_path / "out", *methods]
    assert "guessing" in subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_json_holds_the_results(report):
    results = json.loads(report.page.with_suffix(".json").read_text(encoding="utf-8"))
    assert results == report.results
    assert [point["real_per_class"] for point in results["curve"]] == [2, 4]
    assert results["curve"][-1]["accuracy"]["linear"] == results["methods"]["linear"]["accuracy"]
    for method in results["methods"].values():
        recalls = np.diag(method["confusion"])
        assert recalls.mean() == pytest.approx(method["accuracy"]["mean"], abs=0.02)


def test_the_command_reports_resumes_and_names_no_local_path(tmp_path, capsys):
    data = simulate(6, classes=3, points=80)
    train = data[[0, *range(18)]].save(tmp_path / "train.csv")  # the copy draws a notice by path
    test = simulate(4, classes=2, points=90, seed=1).save(tmp_path / "test.csv")
    command = ["evaluate", str(train), "--test", str(test), "-o", str(tmp_path / "out")]
    command += ["--shots", "7", "--repeats", "1", "--steps", "5", "--synthetic", "4", "--curve"]
    command += ["--workers", "1", "--method", "linear", "network+jitter"]
    files = [tmp_path / "out" / name for name in ("report.html", "report.json")]

    assert main(command) == 0
    printed, first = capsys.readouterr(), [file.read_text(encoding="utf-8") for file in files]
    results = json.loads(first[1])
    assert results["verdict"]["headline"] in " ".join(printed.out.split())
    assert "to go" in printed.err and "fewer than the 7 spectra" in printed.err
    assert results["data"]["tested"] == [4, 4, 0] and "Simulated data" in first[0]
    assert results["methods"]["linear"]["confusion"][2] == [None] * 3
    assert not any(tmp_path.name in text for text in first)

    assert main(command) == 0
    assert re.search(r"(\d+) jobs, \1 of them done", capsys.readouterr().err)
    assert [file.read_text(encoding="utf-8") for file in files] == first


def test_bad_input_gets_one_message_and_nothing_is_written_or_lost(tmp_path, capsys):
    data = str(simulate(4, classes=2, points=80).save(tmp_path / "data.csv"))
    theirs = tmp_path / "thesis" / "report.html"
    theirs.parent.mkdir()
    theirs.write_text("mine")
    for arguments, message in [
        (["-o", str(theirs.parent)], "holds something else"),
        (["-o", data], "is a file"),
        (["-o", str(tmp_path / "new"), "--shots", "1"], "shots must be"),
        (["-o", str(tmp_path / "new"), "--method", "svm"], "choose from classifier"),
        (["-o", str(tmp_path / "new"), "--test", data], "not in the data"),
    ]:
        assert main(["evaluate", data, *arguments]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "data.csv",
        "report.html",
        "thesis",
    ]
    assert theirs.read_text() == "mine"
