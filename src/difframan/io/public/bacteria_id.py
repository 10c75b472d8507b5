"""A folder of Bacteria-ID (Ho et al., Nat. Commun. 10:4927, 2019), downloaded by hand."""

from pathlib import Path

import numpy as np

from ...errors import DiffRamanError
from ..arrays import load_array
from ..block import Block, Reading, blaming
from ..options import ReadOptions

SPLITS = ("reference", "finetune", "test", "2018clinical", "2019clinical")
_PATIENTS = 25
_PER_PATIENT = {"2018clinical": 400, "2019clinical": 100}  # consecutive spectra
# fmt: off
ISOLATES = (
    "C. albicans", "C. glabrata", "K. aerogenes", "E. coli 1", "E. coli 2", "E. faecium",
    "E. faecalis 1", "E. faecalis 2", "E. cloacae", "K. pneumoniae 1", "K. pneumoniae 2",
    "P. mirabilis", "P. aeruginosa 1", "P. aeruginosa 2", "MSSA 1", "MSSA 3", "MRSA 1 (isogenic)",
    "MRSA 2", "MSSA 2", "S. enterica", "S. epidermidis", "S. lugdunensis", "S. marcescens",
    "S. pneumoniae 2", "S. pneumoniae 1", "S. sanguinis", "Group A Strep.", "Group B Strep.",
    "Group C Strep.", "Group G Strep.",
)
# fmt: on
# In the order of their numbers in the clinical splits, each with the isolates that it treats.
TREATMENTS = {
    "Meropenem": (2, 3, 4, 8, 9, 10, 11, 22),
    "Ciprofloxacin": (19,),
    "TZP": (12, 13),
    "Vancomycin": (14, 15, 16, 17, 18, 20, 21),
    "Ceftriaxone": (23, 24),
    "Penicillin": (6, 7, 25, 26, 27, 28, 29),
    "Daptomycin": (5,),
    "Caspofungin": (0, 1),
}
TASKS: dict[str, dict[str, tuple[int, ...]]] = {
    "isolates": {name: (number,) for number, name in enumerate(ISOLATES)},
    "treatments": TREATMENTS,
    "mrsa": {"MRSA": (16, 17), "MSSA": (14, 15, 18)},
}


def splits_in(folder: Path) -> list[str]:
    return [split for split in SPLITS if (folder / f"X_{split}.npy").is_file()]


def is_folder(folder: Path) -> bool:
    return bool(splits_in(folder))


def read(folder: Path, options: ReadOptions) -> Reading:
    present = splits_in(folder)
    split = options.split or present[0]
    clinical = "clinical" in split
    task = options.task or ("treatments" if clinical else "isolates")
    with blaming(str(folder)):
        if split not in present:
            raise DiffRamanError(f"there is no split {split!r}, only {', '.join(present)}")
        if task not in TASKS:
            raise DiffRamanError(f"unknown task {task!r}: choose from {', '.join(TASKS)}")
        if clinical and task != "treatments":
            raise DiffRamanError(f"the split {split} is labelled by treatment alone")
    paths = [folder / f"{name}.npy" for name in (f"X_{split}", f"y_{split}", "wavenumbers")]
    spectra, numbers, axis = map(_load, paths)
    names = tuple(TREATMENTS) if clinical else ISOLATES
    if spectra.shape != (numbers.size, axis.size) or not np.isin(numbers, range(len(names))).all():
        raise DiffRamanError(
            f"{folder}: {paths[0].name} needs a row per label and a column per wavenumber, "
            f"and {paths[1].name} whole numbers from 0 to {len(names) - 1}"
        )
    numbers = numbers.astype(int).ravel()
    columns = {"label": np.array(names)[numbers]}
    if task != "isolates" and not clinical:
        classes = {number: name for name, members in TASKS[task].items() for number in members}
        labels = np.array([classes.get(number, "") for number in range(len(names))])[numbers]
        rows = slice(None) if len(classes) == len(names) else labels != ""
        spectra, columns = spectra[rows], {"label": labels[rows], "isolate": columns["label"][rows]}
    notices = (
        [] if options.split else [f"read the split {split} of {', '.join(present)}; see --split"]
    )
    if clinical and (patients := _patients(split, numbers)) is not None:
        columns |= {"replicate": patients, "patient": patients}
    elif clinical:
        notices.append(f"{paths[1].name} is not in the published order, so patients are unknown")
    block = Block(
        axis.astype(float).ravel(), spectra, "shift", None, columns, [], paths[0].name, True
    )
    return Reading([block], [path.resolve() for path in paths], notices, has_splits=True)


def _patients(split: str, numbers: np.ndarray) -> np.ndarray | None:
    """The patient of each spectrum, if the labels come in blocks as they were published."""
    for size in (_PER_PATIENT[split], len(numbers) // _PATIENTS):
        if size and not len(numbers) % size and not np.ptp(numbers.reshape(-1, size), axis=1).any():
            names = [f"{split[:4]} patient {index + 1}" for index in range(len(numbers) // size)]
            return np.repeat(names, size)
    return None


def _load(path: Path) -> np.ndarray:
    with blaming(str(path)):
        if not path.is_file():
            raise DiffRamanError("this file of Bacteria-ID is missing")
        return load_array(path)
