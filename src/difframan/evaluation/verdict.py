"""What the figures mean, in plain words."""

from .summary import Json

_HEADLINES = {
    "helps": "Synthetic spectra help a neural network on this data",
    "hurts": "Synthetic spectra hurt a neural network on this data",
    "no clear difference": "Synthetic spectra make no clear difference to a neural network here",
}
_UNSETTLED = "Synthetic spectra make no clear difference, but there is too little data to be sure"
_NAMES = {
    "classifier": "DiffRamanClassifier",
    "linear": "the linear model",
    "linear+difframan": "the linear model with DiffRaman's spectra",
    "network": "the network on real spectra alone",
    "network+perturbation": "the network with simple perturbation",
    "network+jitter": "the network with jitter alone",
    "network+difframan": "the network with DiffRaman's spectra",
}
_SIMPLE = {"network+perturbation": "perturbation", "network+jitter": "jitter"}
FEW_REPLICATES = 4
WIDE = 10  # points


def effect(gain: Json) -> str:
    return "helps" if gain["low"] > 0 else "hurts" if gain["high"] < 0 else "no clear difference"


def signed(points: float) -> str:
    return f"{round(points, 1) + 0.0:+.1f}".replace("-", "−")


def judge(methods: Json, design: Json, data: Json) -> Json:
    """Whether DiffRaman helps, which model to use, and how far that can be trusted."""
    gain = methods["network+difframan"]["gain_over"]["network"]
    unsettled = effect(gain) == "no clear difference" and gain["high"] - gain["low"] > WIDE
    top = max(methods, key=lambda key: methods[key]["accuracy"]["mean"])
    # The one-standard-error rule: a lead that small is no reason to pass over an easier method.
    leads = methods[top]["gain_over"]
    best = next(key for key in methods if key == top or leads[key]["mean"] <= leads[key]["error"])
    close = [key for key, lead in methods[best]["gain_over"].items() if effect(lead) != "helps"]
    usable = any(methods[key]["accuracy"]["low"] > design["chance"] for key in (best, top))
    return {
        "effect": effect(gain),
        "gain": gain,
        "use": best,
        "highest": top,
        "not_clearly_behind": close,
        "beats_chance": usable,
        "headline": _UNSETTLED if unsettled else _HEADLINES[effect(gain)],
        "evidence": _evidence(methods),
        "advice_headline": f"Use {_NAMES[best]}" if usable else "No model clearly beats guessing",
        "advice": _advice(methods, best, top, close, design["chance"])
        if usable
        else _warning(methods[top], top, design["chance"]),
        "scope": _scope(design, data),
    }


def _evidence(methods: Json) -> str:
    ours, real = methods["network+difframan"], methods["network"]
    rival = min(_SIMPLE, key=lambda key: ours["gain_over"][key]["mean"])
    over_simple = ours["gain_over"][rival]
    linear = methods["linear+difframan"]["gain_over"]["linear"]
    gain = ours["gain_over"]["network"]
    against = {
        "helps": "DiffRaman does better than that",
        "hurts": "DiffRaman does worse than that",
        "no clear difference": "DiffRaman is not clearly better or worse than that",
    }
    for_linear = {
        "helps": "gains",
        "hurts": "loses",
        "no clear difference": "shows no clear change",
    }
    return (
        f"With DiffRaman's spectra the network scores {ours['accuracy']['mean']:.1f}%, and without "
        f"them {real['accuracy']['mean']:.1f}%: {_points(gain, '95% interval ')}. "
        f"Of two simple ways to vary the real spectra, {_SIMPLE[rival]} scores higher, "
        f"{methods[rival]['accuracy']['mean']:.1f}%. "
        f"{against[effect(over_simple)]}: {_points(over_simple)}. "
        f"The linear model {for_linear[effect(linear)]} with them: {_points(linear)}."
    )


def _warning(method: Json, key: str, chance: float) -> str:
    return (
        f"The highest score is {_percent(method['accuracy'])}, by {_NAMES[key]}, and guessing "
        f"scores {chance:.1f}%. Check the labels, or measure more, before relying on any model."
    )


def _advice(methods: Json, best: str, top: str, close: list[str], chance: float) -> str:
    own = methods[best]
    scores = "scores highest," if best == top else "scores"
    sentences = [f"It {scores} {_percent(own['accuracy'])}, where guessing scores {chance:.1f}%."]
    if own["generator"] is None:
        sentences.append("It needs no synthetic spectra.")
    if best != top:
        sentences.append(
            f"The highest score, {methods[top]['accuracy']['mean']:.1f}%, is by {_NAMES[top]}, but "
            "that lead is well within chance, and this one is easier to put to use."
        )
    elif best != "network+difframan":
        lead = _points(own["gain_over"]["network+difframan"])
        sentences.append(f"Its lead over {_NAMES['network+difframan']} is {lead}.")
    if len(close) == len(methods) - 1:
        sentences.append("No other method is clearly behind it, so the order may be chance.")
    elif others := [_NAMES[key] for key in close if key != top]:
        sentences.append(f"Not clearly behind it: {'; '.join(others)}.")
    return " ".join(sentences)


def _scope(design: Json, data: Json) -> str:
    units = design["units"]
    scope = {
        "replicates": f"Whole replicates were held out ({units} in all), so this is what to "
        "expect for a new replicate.",
        "spectra": "This holds for spectra of the same measurement run only. No replicate could be "
        "held out, and accuracy on another day or culture is often far lower.",
        "test set": f"This holds for spectra like the {sum(data['tested']):,} of the test set.",
    }[design["held_out"]]
    if design["held_out"] == "test set" and design["unit"] == "spectra":
        scope += " It has no replicates to compare, so the intervals are for its run only."
    if design["unit"] == "replicates" and units <= FEW_REPLICATES:
        scope += (
            f" With only {units} replicates to compare, more of them is the surest way to narrow "
            "the intervals."
        )
    if data["simulated"]:
        scope += (
            ' The data is simulated, and says nothing of living bacteria. "Real" here only means '
            "that a spectrum is not from a generator."
        )
    return scope


def _percent(score: Json) -> str:
    return f"{score['mean']:.1f}% (95% interval {score['low']:.1f} to {score['high']:.1f})"


def _points(gain: Json, interval: str = "") -> str:
    ends = f"{signed(gain['low'])} to {signed(gain['high'])}"
    return f"{signed(gain['mean'])} points ({interval}{ends})"
