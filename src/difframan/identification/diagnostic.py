"""The paper's diagnostic model, saved and used as a classifier is."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..labels import class_ids
from ..pipelines.generation import DiffRamanPipeline
from ..preprocessing import Preprocessing, resample
from ..training import Run
from .classifier import DiffRamanClassifier
from .ensemble import ViewNetwork
from .networks.synthetic import training_spectra
from .networks.training import train_balanced
from .views import View


def train_diagnostic_model(
    data: SpectraSet,
    architecture: str = "compact",
    run: Run | None = None,
    *,
    pipeline: DiffRamanPipeline | None = None,
    synthetic_per_class: int = 200,
    preprocessing: Preprocessing | None = None,
    **schedule: Any,
) -> DiffRamanClassifier:
    """A classifier in which one network alone names the class, with no calibration.

    Args:
        data: Labelled spectra. Rows marked as synthetic join the synthetic stream.
        architecture: "compact", "sanet" or "resnet".
        run: The seed, and optionally a device, an accelerator and a place for checkpoints.
        pipeline: Adds `synthetic_per_class` spectra of each class, and brings the preprocessing.
        preprocessing: Applied first, and stored with the classifier.
        **schedule: Changes to the `Schedule`, such as `steps`.
    """
    run = run or Run()
    if pipeline is not None:
        if preprocessing is not None:
            raise DiffRamanError("The pipeline brings its own preprocessing, so give no other.")
        preprocessing = pipeline.domain.preprocessing.onto(pipeline.wavenumbers)
    # The discriminants get no weight in the class, but still tell when a spectrum is unknown.
    classifier = DiffRamanClassifier(preprocessing=preprocessing, random_state=run.seed).fit(data)
    classifier.set_params(network=architecture, synthetic_per_class=0, device=run.device)

    names = classifier.classes_.tolist()
    spectra, targets = classifier.preprocessor_(data), class_ids(data.labels, names)
    marked = np.zeros(len(data), bool) if data.synthetic is None else data.synthetic
    made, wanted = spectra[marked], targets[marked]
    if pipeline is not None:
        output = training_spectra(pipeline, names, synthetic_per_class, run)
        made = np.r_[made, resample(output.spectra, output.wavenumbers, classifier.axis_)]
        wanted = np.r_[wanted, class_ids(output.labels, names)]
    real = ~marked & classifier.preprocessor_.passes(data)
    model = train_balanced(
        spectra[real], targets[real], (made, wanted), architecture, run, **schedule
    )
    classifier.ensemble_ = replace(
        classifier.ensemble_,
        weights=np.append(0 * classifier.ensemble_.weights, 1),
        network=ViewNetwork(View.plain(spectra.shape[1]), model),
    )
    counts = classifier.report_["counts"]
    classifier.report_ = {"network_alone": architecture, "counts": counts, "synthetic": len(made)}
    return classifier
