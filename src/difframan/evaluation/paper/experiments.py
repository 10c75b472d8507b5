"""What each table and figure of the paper needs, and how it is made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure

from . import figures, tables
from .design import RATIO, TITLES
from .grid import Grid
from .methods import CODE_LENGTHS, CODEBOOK_SIZES, TIMESTEPS, variant
from .table import Table

GENERATORS = ("da", "cvae", "cdcgan", "paper", "fast")
NETWORKS = ("real", *GENERATORS)
WITHOUT_NETWORK = ("linear", "classifier")
SMALLEST, LARGEST, EVERY = slice(1), slice(-1, None), slice(None)


@dataclass(frozen=True)
class Experiment:
    """
    Attributes:
        table, figure: What makes each. With both, the table is the figure's numbers. A figure with
            no table shows one trial.
        sizes: Which of the numbers of real spectra it uses.
        identifies: Whether it trains diagnostic models, and so has a protocol.
    """

    caption: str
    methods: Sequence[str]
    sizes: slice
    table: Callable[[Grid], Table] | None = None
    figure: Callable[[Grid], Figure] | None = None
    identifies: bool = True
    ratios: Sequence[int] = (RATIO,)


EXPERIMENTS = {
    "table2": Experiment(
        "Table 2. Quality of the synthetic spectra",
        GENERATORS,
        LARGEST,
        tables.quality,
        identifies=False,
    ),
    "table3": Experiment(
        "Table 3. Accuracy of identification", (*NETWORKS, *WITHOUT_NETWORK), EVERY, tables.accuracy
    ),
    "table4": Experiment(
        "Table 4. Accuracy by the size of the codebook",
        [variant(d=d, k=k) for d in CODE_LENGTHS for k in CODEBOOK_SIZES],
        SMALLEST,
        tables.codebook,
    ),
    "table5": Experiment(
        "Table 5. Accuracy by the number of diffusion steps",
        [variant(T=steps) for steps in TIMESTEPS],
        EVERY,
        tables.timesteps,
    ),
    "table6": Experiment(
        "Table 6. Diffusion on pixels and on latents",
        ("ddpm", "paper", "fast"),
        SMALLEST,
        tables.cost,
    ),
    "figure2": Experiment(
        "Figure 2. Spectra and their Raman figures",
        (),
        SMALLEST,
        figure=figures.transformation,
        identifies=False,
    ),
    "figure5": Experiment(
        "Figure 5. Mean Raman figures",
        GENERATORS,
        LARGEST,
        figure=figures.mean_figures,
        identifies=False,
    ),
    "figure6": Experiment(
        "Figure 6. Mean spectra, ± one standard deviation",
        GENERATORS,
        LARGEST,
        figure=figures.ranges,
        identifies=False,
    ),
    "figure7": Experiment(
        "Figure 7. Each task with and without DiffRaman",
        ("real", "paper", "fast"),
        SMALLEST,
        tables.confusions,
        figures.task_confusions,
    ),
    "figure8": Experiment(
        "Figure 8. Accuracy by the number of spectra, with a dot for each trial",
        NETWORKS,
        EVERY,
        tables.by_amount,
        figures.by_amount,
        ratios=(1, RATIO),
    ),
    "figure9": Experiment(
        "Figure 9. Confusion matrices, in percent of each true class",
        NETWORKS,
        SMALLEST,
        tables.confusions,
        figures.method_confusions,
    ),
    "figure10": Experiment(
        "Figure 10. Last-layer features of test spectra (dots) and synthetic ones (triangles)",
        GENERATORS,
        SMALLEST,
        figure=figures.feature_maps,
    ),
}
PROTOCOL_EFFECT = Experiment(
    "How much of the gain comes from the protocol", NETWORKS, EVERY, tables.protocol_effect
)


@dataclass(frozen=True)
class Output:
    """An experiment under one protocol. `name` is that of its files."""

    name: str
    experiment: Experiment
    grid: Grid


def outputs(empty: Grid) -> Iterator[Output]:
    """Those that the design asks for, less any that has none of its methods."""
    design, trials = empty.design, empty.trials
    wanted = []
    for name, experiment in EXPERIMENTS.items():
        if design.only and name not in design.only:
            continue
        for protocol in design.protocols if experiment.identifies else [""]:
            suffix = "-paper-protocol" if protocol == "paper" else ""
            wanted.append((name + suffix, experiment, protocol))
        if name == "table3" and design.protocol == "both":
            wanted.append(("protocols", PROTOCOL_EFFECT, "paper"))

    for name, experiment, protocol in wanted:
        methods = [
            method
            for method in experiment.methods
            if method.split()[0] in (design.methods or TITLES)
            and not (protocol == "paper" and method in WITHOUT_NETWORK)
        ]
        if methods or not experiment.methods:
            grid = replace(
                empty,
                methods=methods,
                sizes=trials.sizes[experiment.sizes],
                trial_count=len(trials.splits) if experiment.table else 1,
                protocol=protocol,
                ratios=experiment.ratios,
            )
            yield Output(name, experiment, grid)
