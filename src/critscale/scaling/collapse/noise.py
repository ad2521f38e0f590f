"""What a first collapse shows of a table's noise: outliers, and errors that are shared, wrong or missing."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from critscale.arrays import Array, Floats
from critscale.scaling.collapse.fit import SCATTERS, Fit, Scales, fit_collapse
from critscale.scaling.collapse.forms import PowerLaw
from critscale.scaling.collapse.points import Points

OUTLYING, LEAST_OUTLIER = 5.0, 0.02
"""An outlier lies this many errors, and this share of the curves' height, from what the other points predict."""
MOST_OUTLIERS, GROSS = 0.3, 0.08
"""As shares of the points, and of a curve's range."""
SHARED_BELOW = 0.45
"""Points that scatter by less than this share of their errors have them in common with their neighbours."""
ENLARGED_ABOVE = 1.6
"""Errors that are this much too small are enlarged at once. Each fit judges a smaller excess for itself."""
NEIGHBOURS = 6
"""Missing errors come from the scatter of about this many points on each side."""


def examined(points: Points, form: PowerLaw, parameters: Floats) -> tuple[Points, Points]:
    """The points with the noise that they show, and the outliers among them, which are left out."""
    kept, held = np.ones(len(points), bool), np.empty(0, int)
    if points.weighed:  # a point whose error came out small by chance is often biased, as when rare events were missed
        usual = np.concatenate([median_filter(curve.error, 5, mode="nearest") for curve in points.curves()])
        points = replace(points, error=np.maximum(points.error, usual))
    rough = np.median(np.concatenate([np.abs(_bends(curve)) / curve.error[1:-1] for curve in points.curves()]))
    first = Scales(min(SCATTERS, key=lambda scatter: abs(np.log(scatter / (1.2 * rough + 1e-9)))))
    fit = fit_collapse(points, form, parameters, held, first, SCATTERS)
    if not points.weighed:
        points = replace(points, error=points.error * _local_scatter(fit, robust=True))
        fit = fit_collapse(points, form, parameters, held, Scales(), SCATTERS)
    spikes = np.concatenate([_spikes(curve) for curve in points.curves()])
    while np.any(outlying := _outliers(fit, spikes[kept])) and kept.mean() > 1 - MOST_OUTLIERS:
        kept[np.flatnonzero(kept)[outlying]] = False
        fit = fit_collapse(points[kept], form, parameters, held, fit.scales, SCATTERS)
    clean = points[kept]
    if not points.weighed:
        clean = replace(clean, error=clean.error * _local_scatter(fit, robust=False))
    elif fit.scales.scatter < SHARED_BELOW:
        clean = replace(clean, independent=max(fit.scales.scatter, 0.03))
    elif fit.scales.scatter > ENLARGED_ABOVE:
        clean = replace(clean, error=clean.error * fit.scales.scatter, enlarged=fit.scales.scatter)
    return clean, points[~kept]


def _outliers(fit: Fit, spikes: Array) -> Array:
    """The worst ones only, since an outlier makes its neighbours look wrong too."""
    model = fit.model
    residuals, errors = model.left_out_residuals(model.solve(fit.scales))
    z = np.abs(residuals / errors)
    least = min(1, 1 / fit.scales.scatter) if model.points.weighed else 0
    usual = max(np.median(z) / 0.675, least)
    z[np.abs(residuals) < LEAST_OUTLIER * model.magnitude] = 0
    z[~spikes] = 0
    worst = (z >= np.roll(z, 1)) & (z >= np.roll(z, -1))
    return worst & (z > max(OUTLYING * usual, z.max() / 2))


def _spikes(curve: Points) -> Array:
    """Which points bend the curve one way while their neighbours bend it back. An end may always be one."""
    bends = _bends(curve)
    bends -= median_filter(bends, 5, mode="mirror")
    beside = np.r_[0, bends[:-1]] + np.r_[bends[1:], 0]
    return np.r_[True, beside * bends < -0.3 * bends**2, True][: len(curve)]


def _bends(curve: Points) -> Floats:
    """How far each inner point lies above the line through its neighbours."""
    x, y = curve.x, curve.y
    return y[1:-1] - y[:-2] - (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2] + 1e-300)


def gross_outliers(points: Points) -> Array:
    """Which points lie far from a running median. It needs no collapse, but only suits curves with no sharp peak."""
    found = []
    for curve in points.curves():
        smooth = median_filter(curve.y, 5, mode="nearest")
        noise = curve.error if points.weighed else np.quantile(np.abs(_bends(curve)), 0.4)
        found.append(
            (np.abs(curve.y - smooth) > np.maximum(2 * OUTLYING * noise, GROSS * np.ptp(smooth))) & _spikes(curve)
        )
    return np.concatenate(found)


def _local_scatter(fit: Fit, robust: bool) -> Floats:
    """Around each point in X, in units of the errors."""
    model = fit.model
    residuals, errors = model.left_out_residuals(model.solve(fit.scales))
    order = np.argsort(model.shape.variable)
    squares, typical = (residuals / errors)[order] ** 2, np.median if robust else np.mean
    local = typical(np.lib.stride_tricks.sliding_window_view(squares, min(len(order), 2 * NEIGHBOURS + 1)), axis=1)
    local = local[(np.arange(len(order)) - NEIGHBOURS).clip(0, len(local) - 1)]
    return fit.scales.scatter * np.sqrt(local + 0.04 * typical(squares) + 4e-4)[np.argsort(order)]
