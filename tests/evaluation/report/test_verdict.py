"""The words, for answers whose accuracy is known."""

import numpy as np
import pytest

from difframan.evaluation import Settings
from difframan.evaluation.report import summary
from difframan.evaluation.report import verdict as words
from difframan.evaluation.report.predictions import Predictions
from difframan.evaluation.scores import HeldOut
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare


@pytest.fixture
def verdict(lab):
    def decide(rates, others=0.7, groups=None, count=1200, labels=None, **settings):
        """A rate is the share of right answers, or one for each class."""
        labels = np.arange(count) // (count // 2) if labels is None else labels
        study, settings = prepare(lab(labels, groups)), Settings(**settings)
        splits, rng = make_splits(study, settings), np.random.default_rng(0)
        held_out = HeldOut.of(study.targets, study.units, [split.test for split in splits])
        truth, methods, probabilities = held_out.truth, settings.chosen_methods(), {}
        for method in methods:
            rate = np.broadcast_to(rates.get(method.key, others), 2)[truth]
            ranks = np.concatenate([rng.permutation(len(s.test)) / len(s.test) for s in splits])
            probabilities[method.key] = np.eye(2)[np.where(ranks < rate, truth, 1 - truth)]
        predictions = Predictions(study, splits, held_out, probabilities, held_out.cases)
        return words.verdict(
            summary.describe_methods(methods, predictions, None),
            summary.describe_design(study, splits, settings, None),
            summary.describe_data(study, splits, ""),
        )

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
    assert "perturbation scores 92.0%. DiffRaman does worse" in said["evidence"]
    assert "needs no synthetic spectra" in said["advice"]


def test_a_gain_that_jitter_alone_gives_is_not_credited_to_the_generator(verdict):
    evidence = verdict({"network+jitter": 0.9, "network+difframan": 0.9})["evidence"]
    assert "jitter scores 90.0%. DiffRaman is not clearly better" in evidence


def test_a_lead_within_chance_does_not_displace_the_easier_model_but_is_told(verdict):
    said = verdict({"classifier": 0.9, "network+difframan": 0.905})
    assert (said["use"], said["highest"]) == ("classifier", "network+difframan")
    assert "is by the network with DiffRaman" in said["advice"]
    assert verdict({"classifier": 0.85, "network+difframan": 0.95})["use"] == "network+difframan"


def test_no_model_is_advised_when_all_guess(verdict):
    said = verdict({}, others=0.5)
    assert not said["beats_chance"] and "No model" in said["advice_headline"]


def test_the_scope_says_whether_replicates_were_held_out(verdict):
    assert "same measurement run only" in verdict({})["scope"]
    assert "were held out (3" in verdict({}, groups=np.arange(1200) % 3)["scope"]


def test_a_class_that_is_mostly_misnamed_or_untested_is_not_hidden_by_the_mean(verdict):
    assert (
        'weakest class, "1", is 4' in verdict({}, others=[0.99, 0.45], methods="linear")["advice"]
    )
    assert "weakest" not in verdict({}, methods="linear")["advice"]
    one_day = {"labels": np.arange(90) // 30, "groups": np.arange(90) % 3 * (np.arange(90) < 60)}
    assert "nothing of 1 of the 3 classes" in verdict({}, **one_day, methods="linear")["scope"]


def test_the_verdict_is_only_about_the_methods_that_were_run(verdict):
    said = verdict({"pls-da": 0.9}, methods=["pca-lda", "pls-da"])
    assert (said["effect"], said["headline"]) == (None, "Use PLS-DA")
    said = verdict({"linear+difframan": 0.9}, methods="linear+difframan")
    assert "help a linear model" in said["headline"] and "network" not in said["evidence"]
