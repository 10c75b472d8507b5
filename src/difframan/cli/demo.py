"""`difframan demo`: train, generate, plot and evaluate, on ten spectra of each class."""

import argparse
from pathlib import Path
from typing import Any

from ..errors import DiffRamanError
from .evaluate import print_verdict
from .options import DATA_HELP, add_data_arguments, add_device_argument, data_name, load_data

SHOTS = 10


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "demo", help="train, generate, plot and evaluate in about a minute"
    )
    parser.add_argument("dataset", metavar="DATA", nargs="?", default="simulated", help=DATA_HELP)
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        default=Path("out/demo"),
        help="default: %(default)s",
    )
    add_device_argument(parser)
    add_data_arguments(parser)
    parser.set_defaults(action=demo)


def demo(options: argparse.Namespace) -> None:
    from ..saving.folders import claim, saving

    folder, name = options.output, data_name(options.dataset)
    data = load_data(options.dataset, options).real

    import numpy as np
    import torch

    from ..evaluation import Settings, evaluate
    from ..io import check_output
    from ..labels import label_members
    from ..models.devices import pick_device
    from ..plots import class_panels
    from ..training import Run, train_pipeline
    from ..training.data import trainable

    # With two folds, the report's check of realism needs no generators of its own.
    brief = Settings(
        SHOTS, folds=2, repeats=1, curve=(), steps=200, synthetic=50, device=options.device
    )
    trainable(data)
    check_output(folder / "synthetic.csv", data.sources)
    rng = np.random.default_rng(0)
    members = label_members(data.labels)
    few = data[np.concatenate([rng.permutation(rows)[:SHOTS] for rows in members])]
    kind = "simulated" if options.dataset == "simulated" else "real"

    with claim(folder, "demo"):
        print(f"Training on {len(few)} {kind} spectra, at most {SHOTS} of each class.")
        run = Run(progress=True, device=options.device)
        pipeline = train_pipeline(few, run=run).to(pick_device(options.device))
        pipeline.set_progress_bar_config(disable=True)
        synthetic = pipeline(None, SHOTS, generator=torch.Generator().manual_seed(0))
        sources = {
            kind: (few.spectra, np.asarray(few.labels)),
            "synthetic": (synthetic.spectra, synthetic.labels),
        }
        with saving(folder, "demo") as draft:
            synthetic.to_spectra_set().save(draft / "synthetic.csv")
            class_panels(data.wavenumbers, sources).savefig(draft / "spectra.png", dpi=110)
        pipeline.save_pretrained(folder / "model")
        print(
            f"The model is in {folder / 'model'}, and {folder / 'spectra.png'} shows its spectra."
        )

        try:
            report = evaluate(data, folder / "report", settings=brief, name=name, log=print)
        except DiffRamanError as error:
            raise DiffRamanError(
                f"The model is saved, but could not be evaluated. {error}"
            ) from error
    print_verdict(report)
