"""The words, for answers whose accuracy is known."""

import numpy as np
import pytest

from difframan.evaluation import Settings, summary
from difframan.evaluation.methods import METHODS
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare
from difframan.evaluation.verdict import judge


@pytest.fixture
def verdict(lab):
    def decide(rates, others=0.7, groups=None, count=1200):
        study, rng = (
            prepare(lab(np.arange(count) // (count // 2), groups)),
            np.random.default_rng(0),
        )
        splits, results = make_splits(study, Settings()), []
        for split in splits:
            truth, luck = study.targets[split.test], rng.random((len(METHODS), len(split.test)))
            ranks = luck.argsort() / len(truth)
            results.append(
                {
                    method.key: np.where(rank < rates.get(method.key, others), truth, 1 - truth)
                    for method, rank in zip(METHODS, ranks, strict=True)
                }
            )
        design = summary.describe_design(study, splits, Settings())
        facts = summary.describe_data(study, splits, "")
        return judge(summary.compare(study, splits, results), design, facts)

    return decide


@pytest.mark.parametrize(
    ("rate", "effect", "words"),
    [
        (0.9, "helps", "spectra help a"),
        (0.5, "hurts", "spectra hurt a"),
        (0.71, "no clear difference", "no clear difference"),
    ],
)
def test_the_verdict_follows_the_interval(verdict, rate, effect, words):
    said = verdict({"network+difframan": rate})
    assert said["effect"] == effect and words in said["headline"]
    assert said["gain"]["mean"] == pytest.approx(100 * (rate - 0.7), abs=0.5)


def test_a_wide_interval_is_not_passed_off_as_no_effect(verdict):
    assert "too little data" in verdict({"network+difframan": 0.8}, count=40)["headline"]
    assert "too little data" not in verdict({}, others=0.99)["headline"]


def test_a_simple_method_that_wins_is_said_to_win(verdict):
    said = verdict({"linear": 0.99, "network+perturbation": 0.92, "network+difframan": 0.8})
    assert (said["effect"], said["advice_headline"]) == ("helps", "Use the linear model")
    assert "perturbation scores higher, 92.0%. DiffRaman does worse" in said["evidence"]
    assert "needs no synthetic spectra" in said["advice"]


def test_a_gain_that_jitter_alone_gives_is_not_credited_to_the_generator(verdict):
    evidence = verdict({"network+jitter": 0.9, "network+difframan": 0.9})["evidence"]
    assert "jitter scores higher, 90.0%. DiffRaman is not clearly better" in evidence


def test_a_lead_within_chance_does_not_displace_the_easier_model_but_is_told(verdict):
    said = verdict({"classifier": 0.9, "network+difframan": 0.905})
    assert (said["use"], said["highest"]) == ("classifier", "network+difframan")
    assert "is by the network with DiffRaman's spectra" in said["advice"]
    assert verdict({"classifier": 0.85, "network+difframan": 0.95})["use"] == "network+difframan"


def test_no_model_is_advised_when_all_guess(verdict):
    said = verdict({}, others=0.5)
    assert not said["beats_chance"] and "No model" in said["advice_headline"]


def test_the_scope_says_whether_replicates_were_held_out(verdict):
    assert "same measurement run only" in verdict({})["scope"]
    assert "new replicate" in verdict({}, groups=np.arange(1200) % 3)["scope"]
