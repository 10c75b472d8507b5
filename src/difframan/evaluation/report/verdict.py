"""What the scores mean, in plain words."""

import numpy as np

from ..drawing import short
from ..methods import METHODS
from .summary import Json

# The verdict is on the first of these methods that was run.
_SUBJECTS = {"network+difframan": "a neural network", "linear+difframan": "a linear model"}
_CONTROLS = {"network+perturbation": "perturbation", "network+jitter": "jitter"}
_HEADLINES = {
    "helps": "Synthetic spectra help {} on this data",
    "hurts": "Synthetic spectra hurt {} on this data",
    "no clear difference": "Synthetic spectra make no clear difference to {} here",
}
_UNSETTLED = "Synthetic spectra make no clear difference, but there is too little data to be sure"
FEW_REPLICATES = 4
WIDE_INTERVAL, WEAK_CLASS = 10, 20  # in points: its width, and how far it is below the mean


def effect(gain: Json) -> str:
    return "helps" if gain["low"] > 0 else "hurts" if gain["high"] < 0 else "no clear difference"


def signed(points: float) -> str:
    return f"{round(points, 1) + 0.0:+.1f}".replace("-", "−")


def verdict(methods: Json, design: Json, data: Json) -> Json:
    """Whether DiffRaman helps, which model to use, and how far that can be trusted."""
    top = max(methods, key=lambda key: methods[key]["accuracy"]["mean"])
    # The one-standard-error rule: a lead that small is no reason to pass over an easier method.
    leads = methods[top]["gain_over"]
    best = next(key for key in methods if key == top or leads[key]["mean"] <= leads[key]["error"])
    close = [key for key, lead in methods[best]["gain_over"].items() if effect(lead) != "helps"]
    chance = design["chance"]
    usable = any(methods[key]["accuracy"]["low"] > chance for key in (best, top))
    headline, advice = "No model clearly beats guessing", _warning(methods[top], top, chance)
    if usable:
        headline = f"Use {METHODS[best].phrase}"
        advice = _advice(methods, best, top, close, chance) + _weakest(methods[best], data)
    words = {
        "use": best,
        "highest": top,
        "not_clearly_behind": close,
        "beats_chance": usable,
        "advice_headline": headline,
        "advice": advice,
        "scope": _scope(design, data),
    }
    subject = next((key for key in _SUBJECTS if key in methods), None)
    if subject is None:
        return {"effect": None, "gain": None, "headline": headline, "evidence": advice} | words
    gain = methods[subject]["gain_over"][methods[subject]["model"]]
    unsettled = effect(gain) == "no clear difference" and gain["high"] - gain["low"] > WIDE_INTERVAL
    return {
        "effect": effect(gain),
        "gain": gain,
        "headline": _UNSETTLED
        if unsettled
        else _HEADLINES[effect(gain)].format(_SUBJECTS[subject]),
        "evidence": _evidence(methods, subject),
    } | words


def _evidence(methods: Json, subject: str) -> str:
    ours, model = methods[subject], methods[subject]["model"]
    gains = ours["gain_over"]
    sentences = [
        f"With DiffRaman's spectra, {_SUBJECTS[subject]} scores {ours['accuracy']['mean']:.1f}%, "
        f"and without them {methods[model]['accuracy']['mean']:.1f}%: "
        f"{_points(gains[model], '95% interval ')}."
    ]
    if controls := [key for key in _CONTROLS if key in methods and model == "network"]:
        rival = min(controls, key=lambda key: gains[key]["mean"])
        does = {"helps": "does better", "hurts": "does worse"}
        sentences.append(
            f"Simply varying the real spectra by {_CONTROLS[rival]} scores "
            f"{methods[rival]['accuracy']['mean']:.1f}%. DiffRaman "
            f"{does.get(effect(gains[rival]), 'is not clearly better or worse')} than that: "
            f"{_points(gains[rival])}."
        )
    if model == "network" and "linear+difframan" in methods:
        gain = methods["linear+difframan"]["gain_over"]["linear"]
        does = {"helps": "gains", "hurts": "loses"}
        sentences.append(
            f"The linear model {does.get(effect(gain), 'shows no clear change')} with DiffRaman's "
            f"spectra: {_points(gain)}."
        )
    return " ".join(sentences)


def _warning(method: Json, key: str, chance: float) -> str:
    return (
        f"The highest score is {_percent(method['accuracy'])}, by {METHODS[key].phrase}, and "
        f"guessing scores {chance:.1f}%. Check the labels, or measure more, before relying on any "
        "model."
    )


def _advice(methods: Json, best: str, top: str, close: list[str], chance: float) -> str:
    own = methods[best]
    sentences = [f"It scores {_percent(own['accuracy'])}, where guessing scores {chance:.1f}%."]
    if samples := own["per_sample"]:
        sentences.append(f"Per patient or sample, it scores {_percent(samples['accuracy'], '')}.")
    if own["generator"] is None and any(method["generator"] for method in methods.values()):
        sentences.append("It needs no synthetic spectra.")
    if best != top:
        sentences.append(
            f"The highest score, {methods[top]['accuracy']['mean']:.1f}%, is by "
            f"{METHODS[top].phrase}, but that lead is well within chance."
        )
    elif close:
        count = "One other method is" if len(close) == 1 else f"{len(close)} other methods are"
        sentences.append(f"{count} not clearly behind it.")
    return " ".join(sentences)


def _weakest(method: Json, data: Json) -> str:
    """A mean over classes can hide one that is mostly misnamed."""
    recalls = np.diag(np.array(method["confusion"], dtype=float))
    index = int(np.nanargmin(recalls))
    if recalls[index] > method["accuracy"]["mean"] - WEAK_CLASS:
        return ""
    return f' Its weakest class, "{short(data["classes"][index])}", is {recalls[index]:.0f}% right.'


def _scope(design: Json, data: Json) -> str:
    units = design["units"]
    scope = {
        "replicates": f"Whole replicates or patients were held out ({units} in all), so this is "
        "what to expect for a new one.",
        "spectra": "This holds for spectra of the same measurement run only. No replicate could be "
        "held out, and accuracy on another day or culture is often far lower.",
        "test set": f"This holds for spectra like the {sum(data['tested']):,} of the test set.",
    }[design["held_out"]]
    if design["held_out"] == "test set" and design["unit"] == "spectra":
        scope += " It has no replicates to compare, so the intervals are for its run only."
    if design["unit"] == "replicates" and units <= FEW_REPLICATES:
        scope += f" With only {units} to compare, more of them would narrow the intervals most."
    if untested := data["classes_left_out"] + data["tested"].count(0):
        total = data["classes_left_out"] + len(data["classes"])
        scope += f" It says nothing of {untested} of the {total} classes, which went untested."
    if data["restored"]:
        scope += (
            " Restored spectra were included. If the model that restored them was trained on them, "
            "the scores are too high."
        )
    if data["simulated"]:
        scope += (
            ' The data is simulated, and says nothing of living bacteria. "Real" here only means '
            "that a spectrum is not from a generator."
        )
    return scope


def _percent(score: Json, prefix: str = "95% interval ") -> str:
    return f"{score['mean']:.1f}% ({prefix}{score['low']:.1f} to {score['high']:.1f})"


def _points(gain: Json, prefix: str = "") -> str:
    ends = f"{signed(gain['low'])} to {signed(gain['high'])}"
    return f"{signed(gain['mean'])} points ({prefix}{ends})"
