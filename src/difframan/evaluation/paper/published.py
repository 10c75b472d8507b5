"""The paper's own figures for Bacteria-ID, quoted from its Tables 2 to 6. None is measured here.

Accuracies are in percent. Each key begins with the method and the number of real spectra.
"""

from .methods import CODE_LENGTHS, CODEBOOK_SIZES, variant
from .tasks import ALL, MRSA, TREATMENTS

AVERAGE, WALL_SECONDS, MEGABYTES = "Average", "Training, wall s", "Weights, MB"

_TABLE_2 = {
    "da": (0.676, 0.078, 0.469, 21.022),
    "cvae": (0.789, 0.405, 0.722, 11.323),
    "cdcgan": (0.699, 0.686, 2.030, 17.434),
    "paper": (0.744, 0.152, 1.046, 13.756),
}
_TABLE_3 = {
    ("real", 300): (46.1, 75.2, 62.1, 61.1),
    ("da", 300): (46.6, 78.9, 59.0, 61.5),
    ("cvae", 300): (44.5, 76.7, 61.5, 60.9),
    ("cdcgan", 300): (45.2, 77.1, 60.4, 60.9),
    ("paper", 300): (60.3, 82.8, 62.8, 66.7),
    ("real", 600): (65.4, 87.4, 63.6, 72.1),
    ("da", 600): (66.7, 88.5, 62.1, 72.4),
    ("cvae", 600): (64.2, 89.2, 63.4, 72.2),
    ("cdcgan", 600): (63.5, 87.8, 64.6, 71.9),
    ("paper", 600): (75.6, 93.2, 66.4, 78.4),
}
_TABLE_4 = ((51.0, 54.2, 55.0), (58.6, 59.3, 60.3), (52.7, 54.8, 52.1))
_TABLE_5 = {100: (62.1, 73.5), 1000: (59.6, 74.4)}

PUBLISHED: dict[tuple[str, int, str], float] = {
    **{
        (method, 600, metric): value
        for method, row in _TABLE_2.items()
        for metric, value in zip(("COS", "MMD", "JSD", "FD"), row, strict=True)
    },
    **{
        (method, real, task): value
        for (method, real), row in _TABLE_3.items()
        for task, value in zip((ALL, TREATMENTS, MRSA, AVERAGE), row, strict=True)
    },
    **{
        (variant(d=d, k=k), 300, ALL): value
        for d, row in zip(CODE_LENGTHS, _TABLE_4, strict=True)
        for k, value in zip(CODEBOOK_SIZES, row, strict=True)
    },
    **{
        (variant(T=steps), real, ALL): value
        for steps, row in _TABLE_5.items()
        for real, value in zip((300, 600), row, strict=True)
    },
    ("ddpm", 300, ALL): 59.2,
    ("ddpm", 300, WALL_SECONDS): 1236,
    ("ddpm", 300, MEGABYTES): 266.0,
    ("paper", 300, WALL_SECONDS): 787,
    ("paper", 300, MEGABYTES): 16.5,
}
