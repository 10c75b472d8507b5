"""What the figures mean, in plain words."""

from .summary import Json

_HEADLINES = {
    "helps": "Synthetic spectra help a neural network on this data",
    "hurts": "Synthetic spectra hurt a neural network on this data",
    "no clear difference": "Synthetic spectra make no clear difference to a neural network here",
}
_NAMES = {
    "classifier": "DiffRamanClassifier",
    "linear": "the linear model",
    "linear+difframan": "the linear model with DiffRaman's spectra",
    "network": "the network on real spectra alone",
    "network+perturbation": "the network with simple perturbation",
    "network+difframan": "the network with DiffRaman's spectra",
}
FEW_REPLICATES = 4


def effect(gain: Json) -> str:
    return "helps" if gain["low"] > 0 else "hurts" if gain["high"] < 0 else "no clear difference"


def signed(points: float) -> str:
    return f"{round(points, 1) + 0.0:+.1f}".replace("-", "−")


def judge(methods: Json, design: Json, data: Json) -> Json:
    """Whether DiffRaman helps, which model to use, and how far that can be trusted."""
    gain = methods["network+difframan"]["gain_over"]["network"]
    best = max(methods, key=lambda key: methods[key]["accuracy"]["mean"])
    close = [key for key, lead in methods[best]["gain_over"].items() if effect(lead) != "helps"]
    usable = methods[best]["accuracy"]["low"] > design["chance"]
    return {
        "effect": effect(gain),
        "gain": gain,
        "use": best,
        "not_clearly_behind": close,
        "beats_chance": usable,
        "headline": _HEADLINES[effect(gain)],
        "evidence": _evidence(methods),
        "advice_headline": f"Use {_NAMES[best]}" if usable else "No model clearly beats guessing",
        "advice": _advice(methods, best, close, usable, design["chance"]),
        "scope": _scope(design, data),
    }


def _evidence(methods: Json) -> str:
    ours, real = methods["network+difframan"], methods["network"]
    over_simple = ours["gain_over"]["network+perturbation"]
    linear = methods["linear+difframan"]["gain_over"]["linear"]
    gain = _points(ours["gain_over"]["network"], "95% interval ")
    against = {
        "helps": "DiffRaman does better than simple perturbation",
        "hurts": "Simple perturbation does better than DiffRaman",
        "no clear difference": "DiffRaman is not clearly better or worse than simple perturbation",
    }
    for_linear = {
        "helps": "gains",
        "hurts": "loses",
        "no clear difference": "shows no clear change",
    }
    return (
        f"With DiffRaman's spectra the network scores {ours['accuracy']['mean']:.1f}%, and without "
        f"them {real['accuracy']['mean']:.1f}%: {gain}. "
        f"{against[effect(over_simple)]}: {_points(over_simple)}. "
        f"The linear model {for_linear[effect(linear)]} with them: {_points(linear)}."
    )


def _advice(methods: Json, best: str, close: list[str], usable: bool, chance: float) -> str:
    own, score = methods[best], methods[best]["accuracy"]
    scored = f"{score['mean']:.1f}% (95% interval {score['low']:.1f} to {score['high']:.1f})"
    if not usable:
        return (
            f"The highest score is {scored}, by {_NAMES[best]}, and guessing scores "
            f"{chance:.1f}%. Check the labels, or measure more, before relying on any of them."
        )
    sentences = [f"It scores highest, {scored}, where guessing scores {chance:.1f}%."]
    if own["generator"] is None:
        lead = own["gain_over"]["network+difframan"]
        sentences.append(
            f"It needs no synthetic spectra. Its lead over {_NAMES['network+difframan']} is "
            f"{_points(lead)}."
        )
    if len(close) == len(methods) - 1:
        sentences.append("No other method is clearly behind it, so the order may be chance.")
    elif close:
        sentences.append(f"Not clearly behind it: {'; '.join(_NAMES[key] for key in close)}.")
    return " ".join(sentences)


def _scope(design: Json, data: Json) -> str:
    units = design["units"]
    scope = {
        "replicates": f"Whole replicates were held out ({units} in turn), so this is what to "
        "expect for a new replicate.",
        "spectra": "This holds for spectra of the same measurement run only. No replicate could be "
        "held out, and accuracy on another day or culture is often far lower.",
        "test set": f"This holds for spectra like the {sum(data['tested']):,} of the test set.",
    }[design["held_out"]]
    if design["held_out"] == "test set" and design["unit"] == "spectra":
        scope += " It has no replicates to compare, so the intervals are for its run only."
    if design["unit"] == "replicates" and units <= FEW_REPLICATES:
        scope += (
            f" With {units} replicates the intervals are wide. More replicates would narrow them "
            "more than more spectra would."
        )
    if data["simulated"]:
        scope += " The data is simulated, and says nothing of real bacteria."
    return scope


def _points(gain: Json, interval: str = "") -> str:
    ends = f"{signed(gain['low'])} to {signed(gain['high'])}"
    return f"{signed(gain['mean'])} points ({interval}{ends})"
