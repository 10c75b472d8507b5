"""`difframan identify`, and what it shares with `difframan composition`."""

import argparse
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DiffRamanError
from .options import DATA_HELP, add_data_arguments, add_device_argument, load_data
from .train_classifier import DEVICE_NOTE

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from ..identification.classifier import DiffRamanClassifier
    from ..io import SpectraSet


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "identify", help="name spectra with a saved classifier", epilog=DEVICE_NOTE
    )
    add = parser.add_argument
    add("classifier", metavar="CLASSIFIER", help="a folder or a Hub repo")
    # With nargs="*", argparse would not find DATA after a flag.
    add(
        "data", metavar="DATA", nargs="+", help=f"{DATA_HELP}; --contrast needs none"
    ).required = False
    add(
        "--per-sample",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="one verdict for each sample or patient, named by COLUMN, the files or the folders",
    )
    add("--grouping", type=Path, metavar="TABLE", help="classes and their groups, such as drugs")
    add("--all-probabilities", action="store_true", help="add a column for each class")
    add(
        "--coverage",
        type=float,
        default=0.9,
        metavar="SHARE",
        help="of the short list (default: 0.9)",
    )
    add("--plot", type=Path, metavar="FILE", help="draw a map, or the bands behind a call")
    add("--row", type=int, metavar="N", help="the spectrum to draw, counted from 1 (default: 1)")
    add("--contrast", nargs=2, metavar="CLASS", help="draw what tells two classes apart instead")
    add_shared_arguments(parser)
    parser.set_defaults(action=identify)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet; else CSV is printed")
    add("--adapt", metavar="DATA", help="first adapt to these spectra of the new day or instrument")
    add("--unknown-level", type=float, metavar="SHARE", help="higher is stricter (default: 0.05)")
    add("--revision", help="of a Hub repo")
    add_device_argument(parser)
    add_data_arguments(parser)


def identify(options: argparse.Namespace) -> None:
    if not options.plot and (options.contrast or options.row is not None):
        raise DiffRamanError("--row and --contrast need --plot FILE.")
    if not options.data:
        if not options.contrast or options.output:
            raise DiffRamanError(
                "DATA is needed, unless all you ask for is --plot with --contrast."
            )
        _check_outputs(options, [])
        save_figure(_load_classifier(options).plot_contrast(*options.contrast), options.plot)
        print(f"Wrote {options.plot}", file=sys.stderr)
        return

    classifier, data = load_inputs(options, *filter(None, [options.grouping]))
    samples = None if options.per_sample is None else find_samples(data, options.per_sample)
    with warnings_as_notes():
        figure = options.plot and _figure(classifier, data, samples, options)
        table = classifier.identify(
            data,
            samples=samples,
            grouping=options.grouping,
            all_probabilities=options.all_probabilities,
            coverage=options.coverage,
        )
    wrote = write_results(table, figure, options)
    counts = f"{len(table):,}, of which {table['unknown'].sum():,} unknown"
    if samples is None:
        print(f"Spectra: {counts}.{wrote}", file=sys.stderr)
    else:
        print(f"Samples: {counts} and {table['mixed'].sum():,} mixed.{wrote}", file=sys.stderr)
    _print_score(table, data, samples, classifier.classes_)


def load_inputs(
    options: argparse.Namespace, *other_inputs: Path
) -> tuple["DiffRamanClassifier", "SpectraSet"]:
    """The classifier, adapted if the flags say so, and DATA. No output may replace an input."""
    classifier = _load_classifier(options)
    reading: dict[str, Any] = {
        # The labels are only passed on, so their spelling must not stop anything.
        "similar_labels": options.similar_labels or "keep",
        "saturation_range": classifier.preprocessor_.preprocessing.crop,
    }
    data = load_data(options.data, options, **reading)
    _check_outputs(options, [*data.sources, *other_inputs])
    if not options.adapt:
        return classifier, data

    reference = load_data(options.adapt, options, **reading)
    _check_outputs(options, reference.sources)
    with warnings_as_notes():
        classifier = classifier.adapt(reference)
    adapted = classifier.report_["adapted"]
    kind = "labelled" if adapted["labelled"] else "unlabelled"
    print(f"note: adapted to {adapted['spectra']:,} {kind} spectra", file=sys.stderr)
    return classifier, data


def _load_classifier(options: argparse.Namespace) -> "DiffRamanClassifier":
    from ..identification.classifier import DiffRamanClassifier

    classifier = DiffRamanClassifier.from_pretrained(
        options.classifier, options.device, revision=options.revision
    )
    if options.unknown_level is not None:
        classifier.set_params(unknown_level=options.unknown_level)
    return classifier


def _check_outputs(options: argparse.Namespace, inputs: Sequence[Path]) -> None:
    from ..io import PICTURE_SUFFIXES, TABLE_SUFFIXES, check_output

    if options.output:
        check_output(options.output, inputs, TABLE_SUFFIXES)
    if options.plot:
        card = Path(options.classifier) / "card.png"
        check_output(options.plot, [*inputs, card], PICTURE_SUFFIXES)


def find_samples(data: "SpectraSet", column: str) -> "np.ndarray":
    from ..identification.samples import samples_of

    samples, what = samples_of(data, column)
    hint = "" if column else "; see --per-sample COLUMN"
    print(f"note: a sample was taken to be {what}{hint}", file=sys.stderr)
    return samples


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    from ..io import DataWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"note: {message}", file=sys.stderr)


def write_results(table: "DataFrame", figure: "Figure | None", options: argparse.Namespace) -> str:
    """Write or print the table, save any figure, and return a sentence on the files written."""
    from ..io import as_csv, write_table

    if options.output:
        write_table(table, options.output)
    else:
        sys.stdout.write(as_csv(table))
    if figure:
        save_figure(figure, options.plot)
    files = " and ".join(str(path) for path in (options.output, options.plot) if path)
    return files and f" Wrote {files}"


def save_figure(figure: "Figure", path: Path) -> None:
    from ..io.files import atomic_file

    with atomic_file(path) as draft:
        figure.savefig(draft, dpi=150)


def _figure(
    classifier: "DiffRamanClassifier",
    data: "SpectraSet",
    samples: "np.ndarray | None",
    options: argparse.Namespace,
) -> "Figure":
    from ..identification.samples import positions_of, row_numbers

    if options.contrast:
        return classifier.plot_contrast(*options.contrast)
    if options.row is None and positions_of(data) is not None:
        return classifier.plot_composition(data, samples)
    rows = row_numbers(data)
    chosen = rows == (rows[0] if options.row is None else options.row)
    if not chosen.any():
        raise DiffRamanError(
            f"--row must be a row with a spectrum, from 1 to {rows.max()}, not {options.row}."
        )
    return classifier.plot_call(data[chosen.argmax()])


def _print_score(
    table: "DataFrame", data: "SpectraSet", samples: "np.ndarray | None", classes: "np.ndarray"
) -> None:
    """How often the closest class is the label, where labels name the classifier's classes."""
    import pandas as pd

    from ..spectra import as_text

    if data.labels is None:
        return
    labels = pd.Series(data.labels)
    if data.synthetic is not None:
        labels = labels.mask(data.synthetic)
    if samples is not None:
        grouped = labels.groupby(samples, sort=False)
        labels = grouped.first().where(grouped.nunique() == 1).reset_index(drop=True)
    if not (scored := labels.isin(as_text(classes))).any():
        return
    right = (table["closest"] == labels)[scored]
    print(
        f"The closest class is the label for {right.sum():,} of {len(right):,} "
        f"{'spectra' if samples is None else 'samples'} of the trained classes: "
        f"balanced accuracy {right.groupby(labels).mean().mean():.1%}.",
        file=sys.stderr,
    )
