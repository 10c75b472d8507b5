"""The classifier's figures in docs/identifying.md, from a few labelled spectra of each class.

    python benchmarks/classifier.py {parts,calibration,unknown,unlabelled,networks} DATA...

Each data set is tested on other spectra of the same run, and, if it has replicates, on a whole
replicate that training never saw. Figures are in percent. "±" is the standard deviation of the
mean over the tasks, from seed to seed.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from difframan import DiffRamanClassifier, Preprocessing, SpectraSet, read_spectra
from difframan.identification import discriminant, learning
from difframan.identification.pooling import calibration_error

Figures = dict[str, float]


@dataclass(frozen=True)
class Split:
    task: str
    seed: int
    train: SpectraSet
    spare: SpectraSet
    test: SpectraSet

    def fit(self, unlabelled: SpectraSet | None = None, **settings: object) -> DiffRamanClassifier:
        classifier = DiffRamanClassifier(random_state=self.seed, **settings)
        return classifier.fit(self.train, unlabelled=unlabelled)

    def score(self, classifier: DiffRamanClassifier) -> float:
        return classifier.score(self.test, self.test.labels)

    def member_scores(self, classifier: DiffRamanClassifier) -> np.ndarray:
        return classifier.ensemble_.scores(classifier.intake_(self.test))[0]

    def blanks(self, count: int) -> SpectraSet:
        """A smooth glow with shot noise."""
        axis, rng = self.test.wavenumbers, np.random.default_rng(self.seed)
        return SpectraSet(rng.poisson(2000 * np.exp(-axis / 2000), (count, len(axis))), axis)

    def accuracy(self, logits: np.ndarray) -> float:
        """Columns are the sorted classes. Any leading axes are averaged over."""
        return np.mean(np.unique(self.train.labels)[logits.argmax(-1)] == self.test.labels)


def splits(source: str, seeds: range, shots: int) -> Iterator[Split]:
    data = read_spectra(source)
    for seed in seeds:
        mixed = data[np.random.default_rng([seed, shots]).permutation(len(data))]
        smallest = np.unique(mixed.labels, return_counts=True)[1].min()
        held_out = {"same run": _rank(mixed) < smallest // 3}
        if mixed.groups is not None:
            replicates = np.unique(mixed.groups)
            held_out["new replicate"] = mixed.groups == replicates[seed % len(replicates)]
        for name, test in held_out.items():
            rest, task = mixed[~test], f"{Path(source).stem}, {name}"
            yield Split(
                task, seed, rest[_rank(rest) < shots], rest[_rank(rest) >= shots], mixed[test]
            )


def _rank(data: SpectraSet) -> np.ndarray:
    return pd.Series(data.labels).groupby(data.labels).cumcount().to_numpy()


def parts(split: Split) -> Figures:
    classifier = split.fit()
    scores = split.member_scores(classifier)
    even = scores / scores.std(axis=(1, 2), keepdims=True)
    usual = Preprocessing(crop=(400, 1800), background="polynomial", normalize="snv")
    logistic = LogisticRegression(max_iter=1000).fit(usual(split.train).spectra, split.train.labels)
    blind = DiffRamanClassifier(random_state=split.seed)
    blind.fit(split.train.spectra, split.train.labels, split.train.groups)
    with patch.object(discriminant, "EVEN_SHARE", 1e9):
        indifferent = split.fit()
    with patch.object(learning, "CELL_TO_REPLICATE", 1e9):
        unbalanced = split.fit()
    return {
        "logistic regression": split.accuracy(logistic.predict_proba(usual(split.test).spectra)),
        "one view, linear": split.accuracy(scores[::2]),
        "one view, quadratic": split.accuracy(scores[1::2]),
        "all members alike": split.accuracy(even.sum(0)),
        "default": split.score(classifier),
        "no relevance": split.score(indifferent),
        "no replicate balance": split.score(unbalanced),
        "no wavenumbers": split.accuracy(blind.predict_proba(split.test.spectra)),
    }


def calibration(split: Split) -> Figures:
    figures = {}
    for held_out, groups in (("replicates", None), ("spectra", np.zeros(len(split.train)))):
        classifier = DiffRamanClassifier(random_state=split.seed).fit(split.train, groups=groups)
        chances = classifier.predict_proba(split.test)
        targets = np.searchsorted(classifier.classes_, split.test.labels)
        figures[f"error, on {held_out}"] = calibration_error(chances, targets)
        figures[f"overconfidence, on {held_out}"] = chances.max(1).mean() - split.accuracy(chances)
    return figures


def unknown(split: Split) -> Figures:
    """Leave each of the first six classes out in turn."""
    rows = []
    for stranger in np.unique(split.train.labels)[:6]:
        classifier = DiffRamanClassifier(random_state=split.seed)
        classifier.fit(split.train[split.train.labels != stranger])
        typicality = classifier.identify(split.test)["typicality"]
        strange = split.test.labels == stranger
        row = {
            "area under ROC": roc_auc_score(strange, -typicality),
            "blanks caught": classifier.is_unknown(split.blanks(50)).mean(),
        }
        for level in (0.05, 0.2):
            row[f"caught at {level}"] = (typicality[strange] < level).mean()
            row[f"false alarms at {level}"] = (typicality[~strange] < level).mean()
        rows.append(row)
    return pd.DataFrame(rows).mean().to_dict()


def unlabelled(split: Split) -> Figures:
    """The stranger is a class that is left out of training and of the test."""
    classes = np.unique(split.train.labels)
    one = classes[split.seed % len(classes)]
    of_one = split.spare[split.spare.labels == one]
    rest = replace(
        split,
        train=split.train[split.train.labels != one],
        test=split.test[split.test.labels != one],
    )
    without, of_rest, taught = (
        split.score(split.fit()),
        rest.score(rest.fit()),
        split.fit(split.spare),
    )
    return {
        "without": without,
        "guard passed": float(taught.report_["unlabelled"]["used"] > 0),
        "gain, all classes": split.score(taught) - without,
        "gain, one class": split.score(split.fit(of_one)) - without,
        "gain, a stranger": rest.score(rest.fit(of_one)) - of_rest,
        "gain, blanks": split.score(split.fit(split.blanks(200))) - without,
    }


def networks(split: Split) -> Figures:
    figures = {"default": split.score(split.fit())}
    for name, count in (("real only", 0), ("with synthetic", 200)):
        classifier = split.fit(network="compact", synthetic_per_class=count)
        scores = split.member_scores(classifier)
        figures[f"network alone, {name}"] = split.accuracy(scores[-1])
        figures[f"ensemble, {name}"] = split.score(classifier)
    return figures


def main() -> None:
    studies = {
        study.__name__: study for study in (parts, calibration, unknown, unlabelled, networks)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("data", nargs="+", metavar="DATA")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument(
        "--first-seed", type=int, default=30, help="earlier ones chose the defaults"
    )
    parser.add_argument("--shots", type=int, default=10, help="training spectra per class")
    options = parser.parse_args()
    rows, seeds = {}, range(options.first_seed, options.first_seed + options.seeds)
    for source in options.data:
        for split in splits(source, seeds, options.shots):
            rows[split.task, split.seed] = figures = studies[options.study](split)
            print(split.task, split.seed, np.round([*figures.values()], 3), file=sys.stderr)
    results = 100 * pd.DataFrame(rows).T
    table = results.groupby(level=0).mean()
    table.loc["mean"], table.loc["±"] = table.mean(), results.groupby(level=1).mean().std()
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
