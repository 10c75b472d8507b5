"""`difframan train-classifier`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DiffRamanError
from .options import (
    DATA_HELP,
    add_data_arguments,
    add_device_argument,
    add_preprocessing_arguments,
    load_data,
    load_unlabelled,
    preprocessing_from,
)

if TYPE_CHECKING:
    from ..identification.classifier import DiffRamanClassifier

NETWORKS = ("compact", "sanet", "resnet")
DEVICE_NOTE = (
    "--device matters only to a classifier with a network. The default has none, runs on the CPU "
    "and does not load torch."
)


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "train-classifier", help="learn to identify labelled spectra", epilog=DEVICE_NOTE
    )
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=DATA_HELP)
    add("-o", "--output", required=True, type=Path, metavar="CLASSIFIER", help="a folder")
    add(
        "--unlabelled", metavar="DATA", help="more spectra, used unless they cost held-out accuracy"
    )
    add("--network", choices=NETWORKS, help="add a network, which takes minutes and seldom helps")
    add("--network-steps", type=int, metavar="N", help="its training steps (default: 400)")
    add("--synthetic-per-class", type=int, metavar="N", help="for that network (default: 200)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_device_argument(parser)
    add_data_arguments(parser)
    add_preprocessing_arguments(parser)
    parser.set_defaults(action=train_classifier)


def train_classifier(options: argparse.Namespace) -> None:
    from ..identification.classifier import DiffRamanClassifier
    from ..identification.saving import KIND
    from ..saving.folders import claim

    settings = {name: getattr(options, name) for name in ("network_steps", "synthetic_per_class")}
    settings = {name: value for name, value in settings.items() if value is not None}
    if settings and not options.network:
        raise DiffRamanError("--network-steps and --synthetic-per-class need --network.")
    classifier = DiffRamanClassifier(
        preprocessing=preprocessing_from(options),
        network=options.network,
        random_state=options.seed,
        device=options.device,
        **settings,
    )
    data, unlabelled = load_data(options.data, options), None
    if options.unlabelled:
        unlabelled = load_unlabelled(options.unlabelled, options)
    with claim(options.output, KIND):
        classifier.fit(data, unlabelled=unlabelled).save_pretrained(options.output)
    _describe(classifier)
    print(f"Saved the classifier to {options.output}")


def _describe(classifier: "DiffRamanClassifier") -> None:
    from ..identification.report import caveats

    report, names = classifier.report_, classifier.classes_
    print(f"Learnt {len(names)} classes from {sum(report['counts']):,} spectra.")
    if report["left_out"]:
        print(f"Left out as copies, flat, too noisy or synthetic: {report['left_out']:,}.")
    (low, high), tested = report["accuracy_interval"], report["classes_tested"]
    print(
        f"On held-out {report['held_out']}"
        + (f" of {tested} of the {len(names)} classes" if tested < len(names) else "")
        + f": accuracy {report['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), "
        f"calibration error {report['calibration_error']:.1%}."
    )
    width = max(map(len, names))
    for name, count, own in zip(names, report["counts"], report["per_class"], strict=True):
        score = own["held_out"] and f"{own['accuracy']:6.1%} of held-out {own['held_out']}"
        print(f"  {name:{width}} {count:6,} spectra  {score or 'not tested'}")
    for sentence in caveats(report, names):
        print(sentence)
    if extra := report["unlabelled"]:
        print(
            f"Used {extra['used']:,} of {extra['given']:,} unlabelled spectra. Held-out accuracy "
            f"was {extra['accuracy_without']:.1%} without them, {extra['accuracy_with']:.1%} with."
        )
    if classifier.network:
        print(
            f"The network has {report['members'][-1]['share']:.0%} of the weight. "
            f"Held-out accuracy was {report['accuracy_without_network']:.1%} without it."
        )
