"""The command, and its page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.evaluation import evaluate

LABELS = ["<b>x</b>", r"$\frac$ & $5", "_大腸菌", '"><script>a()</script>', "{{ 7*7 }}\x07"]
REPLICATES = ["<i>1</i>", "../2"]
# Opens the report in a frame, and writes down what the browser made of it.
PROBE = """<meta charset="utf-8"><iframe src="out/report.html" width="420"></iframe><pre></pre>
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
    for subject in ("Mean and range", "Raman figures", "Confusion matrix", "principal components"):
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
    command += ["--workers", "1"]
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
    assert "resuming 100%" in capsys.readouterr().err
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
