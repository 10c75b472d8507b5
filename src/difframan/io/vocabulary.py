"""The words by which instruments and people name things."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from string import ascii_uppercase

# What an axis may be called, in order of preference. "Wavenumber" is the shift in some files and
# the absolute wavenumber in others, and the shift is often called "wavelength" by mistake.
AXES = {
    "shift": r"shifts?\b|\brel 1 cm|verschiebung",
    "wavenumber": r"wave ?n|wellenzahl|\bwn\b|^wave$|\bcm 1\b|\b1 cm\b|\bper cm\b",
    "nm": r"\bnm\b|nanomet",
    "wavelength": r"wave ?length|wellenl|lambda",
    "pixel": r"\bpixels?\b|^(px|channel|index|data points)$",
}
INTENSITY = re.compile(r"intens|\bcounts?\b|\bcts\b|\bsignal\b|^(values?|a u|arb units?|cps)$")
PROCESSED = re.compile(
    r"(processed|dark subtracted|(baseline )?corrected)( data| intensity)?( \d+)?"
)
RAW = re.compile(r"(raw|intensity|counts)( data| intensity)?( \d+)?")
AUXILIARY = re.compile(r"(dark|reference|background|baseline|error|uncertainty)( data)?( \d+)?")
SUMMARY = re.compile(r"(grand )?total|sum|mean|average|median|std|sd|st ?dev")
ABSORPTION = re.compile(r"absorban|transmitt|reflectance|infrared|\bft ?ir\b|^% ?[tr]$|^abs$")

# The names of columns, in order of preference.
# fmt: off
LABELS = ("label", "class", "target", "category", "class label", "diagnosis", "strain", "isolate",
          "species", "organism", "bacteria", "bacterium", "taxon", "genus")
# fmt: on
SPECTRA = ("spectra", "spectrum", "intensity", "intensities", "spectral data", "data", "x", "y")
REPLICATES = ("replicate", "biological replicate", "bio rep", "rep", "group", "batch")
# A person or an animal is the replicate of a clinical study.
# fmt: off
SUBJECTS = ("patient", "subject", "donor", "participant", "volunteer", "person", "individual",
            "proband", "animal", "mouse", "rat", "pat", "subj", "case id", "case no", "case number")
# fmt: on
SAMPLES = ("sample", "specimen", *SUBJECTS)
# Columns of true or false that say where a spectrum came from.
MARKS = ("synthetic", "restored")
# Where spectra were left out, this column numbers the others as their source does, from 1.
SOURCE_ROW = "source_row"
# The columns by which this package's own tables of results are recognised.
RESULTS = ({"probability", "unknown"}, {"fraction", "low", "high"}, {"measure", "mean", "sd"})
_IDS = ("id", "ids", "no", "nr", "num", "number", "code", "identifier")
# What programs call the spectra that they number.
_COUNTED = re.compile(
    r"(\b(raman|spec|spectr\w+|scan|frame|acq\w*|meas\w*|map|series|data|block|col|column|unnamed|"
    r"intensity|counts|sheet|point|spot|single|line|image|time|large area|no|[xyv])\b ?)*"
)
_SUBJECT = re.compile(rf"\b(?:{'|'.join(SUBJECTS)}) ?(?:\d+|[a-z])\b")

_LASER = re.compile(
    r"(?:laser|excitation)[ _]?(?:wave ?length|line)?[ _(\[]{0,9}(?:nm)?[)\]]?[\s=:,;]+"
    r"(\d{3,4}(?:[.,]\d+)?)(?!\d| ?mw)"
)
_AXIS_UNIT = re.compile(r"(?:x[ -]?axis ?(?:units?|mode)|xdatakind|x ?units?|axisunit\[1\])\W+(.*)")
_KIND = re.compile(r"^\W*(?:data ?type|file ?type|technique|y ?units?|data ?unit)\W+(.*)", re.M)
_POINTS = re.compile(
    r"(?:npoints|spectrumsize|sizegraph|number of (?:pixels|points)[a-z ]*)\W+(\d+)"
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name as lower-case words: "RamanShift_(cm⁻¹)" gives "raman shift cm 1"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))


@lru_cache(maxsize=4096)
def axis_unit(name: str) -> str | None:
    """The key of `AXES` that a name suggests."""
    words = plain(name)
    if re.search(r"laser|excitation", words):
        return None
    found = [unit for unit, pattern in AXES.items() if re.search(pattern, words)]
    if "nm" in found and not re.search(r"\bcm\b|\d ?nm", words):
        return "nm"  # a stated unit outranks a name
    return found[0] if found else None


def find_name(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """The first of `wanted` among `names`, in any spelling: "Samples", "SampleID", "sample no"."""
    spellings = {plain(name).replace(" ", ""): name for name in reversed(list(names))}
    forms = (form for word in wanted for form in _forms(word))
    return next((spellings[form] for form in forms if form in spellings), None)


def _forms(word: str) -> list[str]:
    """The ways to write a column's name, without spaces."""
    # A "patient id" names the patient, but an "isolate id" is seldom the class.
    plural = "es" if word.endswith(("s", "ch")) else "s"
    endings = ("", plural, "name", *(_IDS if word in SAMPLES + REPLICATES else ()))
    counters = ("idx", "index") if word in SUBJECTS else ()  # a "sample index" may count spectra
    return [plain(word).replace(" ", "") + ending for ending in (*endings, *counters)]


def is_running_number(names: Collection[str], any_word: bool = False) -> bool:
    """Whether these only count spectra, as "Spectrum 1" and "Spectrum 2" do.

    With `any_word`, so do "s1" and "s2", and a spreadsheet's column letters from "A" or "B" on.
    "Strain 1" and "Strain 2" never do.
    """
    words = {" ".join(re.sub(r"\d+", " ", plain(name)).split()) for name in names}
    if any_word and not find_name(words, LABELS):
        letters = [list(ascii_uppercase[start : start + len(names)]) for start in (0, 1)]
        if len(words) == 1 or (len(names) > 2 and sorted(names) in letters):
            return True
    return all(re.search(r"\d", name) for name in names) and all(map(_COUNTED.fullmatch, words))


def named_subject(name: str) -> str:
    """The person or animal in a file's name: "Patient07_scan2" gives "patient07". Else ""."""
    found = _SUBJECT.search(plain(name))
    return found[0].replace(" ", "") if found else ""


def natural_order(name: str) -> tuple[str, str]:
    """A key for sorting names as people count: 2 before 10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
    return padded.replace("/", "\0"), name


def stated_laser(notes: str) -> float | None:
    values = (float(value.replace(",", ".")) for value in _LASER.findall(notes.lower()))
    return next((value for value in values if 150 <= value <= 2000), None)


def stated_unit(notes: str) -> str | None:
    return next(filter(None, map(axis_unit, _AXIS_UNIT.findall(notes.lower()))), None)


def stated_absorption(notes: str) -> str | None:
    kinds = _KIND.findall(notes.lower())
    if any("raman" in kind for kind in kinds):
        return None
    return next((kind.strip() for kind in kinds if ABSORPTION.search(plain(kind))), None)


def stated_points(notes: str) -> int | None:
    found = _POINTS.search(notes.lower())
    return int(found[1]) if found else None
