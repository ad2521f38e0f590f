"""The spin models that can be sampled."""

from critscale.names import parameters, split_name, unknown

MODELS = ("ising",)


def model_name(text: str) -> str:
    """The model's name in its standard form."""
    name, rest = split_name(text)
    if name not in MODELS:
        raise unknown("model", text, MODELS)
    parameters(name, rest, {})
    return name
