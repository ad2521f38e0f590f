"""A methods paragraph that says what was done for one result."""

from critscale.study.result import Result
from critscale.version import __version__


def methods(result: Result) -> str:
    sizes = [row["size"] for row in result.samples]
    span = ", ".join(f"{size:.10g}" for size in sizes)
    opening = f"critscale {__version__} analysed {result.source} at {result.scaling.size_symbol} = {span}."
    if result.run.get("method") == "collapse":
        return " ".join([opening, *_collapse(result)])
    return " ".join([opening, *_sampling(result), *_fits(result)])


def _sampling(result: Result) -> list[str]:
    total = sum(row["samples"] for row in result.samples)
    if "seed" not in result.run:
        sentences = [f"{total:,} supplied samples were used."]
    elif result.source == "complete":
        sentences = [f"{total:,} independent samples of the Ising model were drawn (seed {result.run['seed']})."]
    else:
        chains = sum(row["chains"] for row in result.samples)
        sentences = [
            f"The Ising model was sampled by Wolff's update, in {chains:,} independent chains with {total:,} "
            f"measurements in all (seed {result.run['seed']}), each after a burn-in of at least eight "
            "autocorrelation times."
        ]
    if result.scaling.dimension is None and result.source != "complete":
        sentences.append("Where graphs are random, moments were averaged over graphs before any ratio was taken.")
    how = "reweighting with the energy" if result.run["reweighted"] else "local polynomial interpolation"
    return [*sentences, f"Curves in temperature came from {how}."]


def _fits(result: Result) -> list[str]:
    if result.crossover:
        return ["The crossover is the peak of N(<m²> - <|m|>²), and its width is the full width at half the maximum."]
    if result.tc is None:
        return ["The Binder cumulants gave no crossing from which a Tc could be quoted."]
    sentences = []
    if result.classifier and result.estimators["classifier"]:
        form = "a step at |m| = ε" if result.classifier["kernel"] == "step" else "1 - 2^(-(m/ε)⁴)"
        sentences.append(
            f"The one-parameter classifier of Kim and Kim (J. Stat. Mech. 2021, 023202) was "
            f"{result.classifier['origin']}. "
            f"Its output was {form}, with ε = {result.classifier['eps_0']:.4g} {result.scaling.symbol}"
            f"^(-{result.assumed['classifier_beta_over_nu']:.4g}); the exponent was assumed, and the amplitude, "
            "which does not move Tc, was set from this system's own samples."
        )
    quantity = "the classifier's mean output" if result.headline == "classifier" else "the Binder cumulant"
    powers = ", ".join(f"{power:g}" for power in result.assumed["correction_exponents"])
    sentences.append(
        f"Tc = {result.tc} is the temperature at which {quantity} is the same for all sizes, up to corrections to "
        f"scaling with the assumed exponents {powers}. Fits with different corrections and smallest sizes were "
        "averaged with Akaike weights. The statistical error comes from resampling independent blocks or graphs, "
        "and the systematic error from the scatter between the fits and the priors on the corrections."
    )
    if result.exponents["nu"]:
        sentences.append("β/ν and ν were fitted to <m²> and its logarithmic slope at a fixed Binder cumulant.")
    return sentences


def _collapse(result: Result) -> list[str]:
    if result.tc is None:
        return ["The table gave no collapse from which a critical point could be quoted."]
    return [
        "A polynomial scaling function was fitted to all sizes at once, by weighted least squares.",
        "Fits with different windows, smallest sizes and corrections to scaling were averaged with weights from an "
        "information criterion. The statistical error comes from the table's errors, and the systematic error from "
        "the scatter between the fits and the priors on the corrections.",
    ]
