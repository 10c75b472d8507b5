"""Six wound bacteria, four replicate scans each (Kunchur et al., MIT licence).

Kunchur, N. N. et al., "An open-source machine-learning benchmark for Raman species identification
of wound-associated bacteria and polymicrobial mixture quantification" (in submission).
"""

import os
from pathlib import Path
from urllib.parse import quote

from ...errors import DiffRamanError
from ..block import Reading
from ..formats import read_file
from ..options import ReadOptions

COMMIT = "0507d1ff0894cb51c2a23ea916b914090f178b8e"
BASE_URL = (
    "https://raw.githubusercontent.com/Tissue-Engineering-BioImaging-Lab/"
    "ML-benchmark-for-Raman-ID-of-wound-associated-bacteria-and-polymicrobial-mixture-quantification"
)
# Each species, with its folder and its name in the files.
SPECIES = {
    "C. striatum": ("Corn", "Corn"),
    "E. coli": ("E. Coli", "E.coli"),
    "E. faecalis": ("FAE", "FAE"),
    "P. aeruginosa": ("PAO", "PAO"),
    "S. aureus": ("MSSA", "MSSA"),
    "S. maltophilia": ("Malt", "Malt"),
}
REPLICATES = {"rep1": "1st", "rep2": "2nd", "rep3": "3rd", "rep4": "4th"}


def read(options: ReadOptions) -> Reading:
    """Read the 24 raw files, fetching those that are not in the cache yet."""
    import pooch

    pooch.get_logger().setLevel("WARNING")  # or it prints a checksum and advice for every file
    cache = Path(os.environ.get("DIFFRAMAN_CACHE") or pooch.os_cache("difframan"))
    cache = cache.expanduser() / f"wound-bacteria-{COMMIT[:8]}"
    reading = Reading([])
    for label, (folder, short) in SPECIES.items():
        for replicate, ordinal in REPLICATES.items():
            name = f"{short} {ordinal} Replicate_spectra.csv"
            place = f"data/Single Species Bacterial Colonies/{folder}/Raw {short} csv/{name}"
            url = f"{BASE_URL}/{COMMIT}/{quote(place)}"
            cached = (cache / name).exists()
            try:
                # The commit pins the content, in place of checksums.
                path = Path(pooch.retrieve(url, known_hash=None, fname=name, path=cache))
            except OSError as error:
                raise DiffRamanError(
                    f"wound-bacteria: could not download {url} ({type(error).__name__}). "
                    f"Try again, or put the file into {cache}"
                ) from error
            if not cached:
                _check_download(path)
            blocks = read_file(path, options, str(path))
            for block in blocks:
                block.origin = name
                block.describe("label", label)
                block.describe("replicate", replicate)
            reading.blocks += blocks
            reading.sources.append(path)
    return reading


def _check_download(path: Path) -> None:
    """Remove what has just been fetched if it is not spectra, such as a proxy's login page."""
    try:
        read_file(path, ReadOptions(), path.name)
    except DiffRamanError as error:
        path.unlink()
        raise DiffRamanError(f"wound-bacteria: {error}. Try the download again") from None
