"""`difframan train-classifier` and `difframan identify`."""

import argparse
import sys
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
    from ..spectra import SpectraSet

NETWORKS = ("compact", "sanet", "resnet")
_DEVICE_NOTE = (
    "--device matters only to a classifier with a network. The default has none, runs on the CPU "
    "and does not load torch."
)


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "train-classifier", help="learn to identify labelled spectra", epilog=_DEVICE_NOTE
    )
    add = parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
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

    parser = commands.add_parser(
        "identify", help="name spectra with a saved classifier", epilog=_DEVICE_NOTE
    )
    add = parser.add_argument
    add("classifier", metavar="CLASSIFIER", help="a folder or a Hub repo")
    add("data", metavar="DATA", help=DATA_HELP)
    add("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet; else CSV is printed")
    add(
        "--per-sample",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="one verdict for each sample or patient, named by COLUMN, the folders or the files",
    )
    add(
        "--grouping",
        type=Path,
        metavar="TABLE",
        help="classes and their groups, such as treatments",
    )
    add("--all-probabilities", action="store_true", help="add a column for each class")
    add("--unknown-level", type=float, metavar="SHARE", help="higher is stricter (default: 0.05)")
    add(
        "--plot", type=Path, metavar="FILE", help="draw the bands behind a call: .png, .svg or .pdf"
    )
    add("--row", type=int, metavar="N", help="the spectrum to draw, counted from 1 (default: 1)")
    add("--contrast", nargs=2, metavar="CLASS", help="draw what tells two classes apart instead")
    add("--revision", help="of a Hub repo")
    add_device_argument(parser)
    add_data_arguments(parser)
    parser.set_defaults(action=identify)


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
    report = classifier.report_
    print(f"Learnt {len(classifier.classes_)} classes from {sum(report['counts']):,} spectra.")
    if report["left_out"]:
        print(f"Left out as copies, flat or synthetic: {report['left_out']:,}.")
    print(
        f"On held-out {report['held_out']}: accuracy {report['accuracy']:.1%}, "
        f"calibration error {report['calibration_error']:.1%}."
    )
    if report["held_out"] == "spectra":
        print("No replicate could be held out, so that is for the same measurement run only.")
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


def identify(options: argparse.Namespace) -> None:
    from ..identification import results
    from ..identification.classifier import DiffRamanClassifier
    from ..io.files import atomic_file
    from ..io.writing import check_not_input

    if not options.plot and (options.contrast or options.row is not None):
        raise DiffRamanError("--row and --contrast need --plot FILE.")
    classifier = DiffRamanClassifier.from_pretrained(
        options.classifier, options.device, revision=options.revision
    )
    if options.unknown_level is not None:
        classifier.set_params(unknown_level=options.unknown_level)
    # The labels are only passed on, so their spelling must not stop anything.
    data = load_data(options.data, options, similar_labels=options.similar_labels or "keep")
    inputs = [*data.sources, *filter(None, [options.grouping])]
    output = options.output and results.check_output(options.output, inputs)
    figure = None
    if options.plot:
        check_not_input(options.plot, [*inputs, Path(options.classifier) / "card.png"])
        figure = _figure(classifier, data, options)

    samples = None if options.per_sample is None else results.samples_of(data, options.per_sample)
    verdicts = classifier.identify(
        data,
        samples=samples,
        grouping=options.grouping,
        all_probabilities=options.all_probabilities,
    )
    table = results.described(verdicts, data) if samples is None else verdicts
    if output:
        results.write(table, output)
    else:
        sys.stdout.write(results.as_csv(table))
    if figure:
        with atomic_file(options.plot) as draft:
            figure.savefig(draft, dpi=150)
    print(
        f"{'Spectra' if samples is None else 'Samples'}: {len(table):,}, of which "
        f"{verdicts['unknown'].sum():,} unknown." + (f" Wrote {output}" if output else ""),
        file=sys.stderr,
    )


def _figure(
    classifier: "DiffRamanClassifier", data: "SpectraSet", options: argparse.Namespace
) -> Any:
    if options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise DiffRamanError(f"{options.plot}: the name must end in .png, .svg or .pdf")
    if options.contrast:
        return classifier.plot_contrast(*options.contrast)
    row = 1 if options.row is None else options.row
    if not 1 <= row <= len(data):
        raise DiffRamanError(f"--row must be from 1 to {len(data)}, not {row}.")
    return classifier.plot_call(data[row - 1])
