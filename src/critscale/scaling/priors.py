"""What the fits of samples assume about corrections to scaling, and the thresholds that decide a verdict.

The widths were chosen on development runs with known answers. The calibration uses other seeds.
"""

MICROSCOPIC_SIDE, MICROSCOPIC_SITES = 3, 120
"""The length at which corrections are of order one in an ordinary system, in L and in N."""
LEADING_PRIOR, FURTHER_PRIOR = 0.3, 0.6
"""The relative size of the leading and of any further correction at that length, as a standard deviation."""
CROSSING_FACTOR = 3.0
"""Corrections to a crossing's height are this much larger, since it is read on a logarithmic scale of fluctuations."""
SLOPE_PRIOR, WINDOW_PRIOR = 1.2, 0.2
"""The size of the analytic corrections to a slope in T, and to a threshold that was learned in a window of T."""
SURFACE_PRIOR = 0.6
"""The size of the correction in 1/L that an open boundary adds, which moves each side by about two sites."""
LASTING_SURFACE = (0.8, 1.2)
"""In an open box the classifier's crossing also has these, in 1/L and its square: it is corrected as 1/(L + 4)."""
PLAIN_SURFACE_SHARE = 0.25
"""The share of those that a ratio such as Binder's has, in which the shift of the order parameter's size cancels."""
THIN_NOISE = 0.25
"""Noise on the scale of a crossing counts for root 2 times as much at this size, and for twice as much at most."""
MOST_NOISE = 1.0
"""A curve with more noise than this on that scale says nothing, and its slope can be wild. It is left out there."""
LENGTH_STEP, LENGTH_PENALTY = 2.0, 1.0
"""Each trial length of the corrections is this much longer than the last, and less probable by this much in ln."""

DOUBTFUL = 2.0
"""The number of errors at which a departure from a class counts, together with other signs."""
CLEAR = 3.0
"""The number of errors at which something that a critical point must show counts as shown."""
CONTRADICTED = 4.0
"""The number of errors at which a class or a fit is rejected. It is higher, since each run makes many such tests."""
HOPELESS_FIT = 1e-5
"""The p-value below which even the best fit is taken not to describe the data."""
HEIGHTS = (0.18, 0.97)
"""Where curves may cross, as shares of their range. Binder's cumulants of known classes cross between 0.4 and 0.92."""
LOWEST_OPEN_HEIGHT = 0.08
"""The lower of those bounds for an open box. In three dimensions its cumulants cross near 0.2."""
LARGEST_DRIFT = 0.3
"""How fast, per unit of ln L, the largest sizes may still differ at Tc. Beyond that it is no small correction."""
TESTABLE = 0.25
"""The largest relative error at which an exponent is quoted, or can test a class."""
LIKE_THE_VOLUME, LIKE_THE_VOLUME_IF_LIKELY = 0.85, 0.72
"""1/nu over the dimension, from which on a transition may be first order. The four-state Potts model has 0.75."""
LOW_CROSSING = 0.85
"""The share of a class's usual crossing height below which a box counts as open or long. Open ones reach about 0.65."""
SETTLED_CHANGE = 0.06
"""From smaller to larger sizes, a settled 1/nu changes by less than this share, and beta/nu by less than half of it."""
LEAST_APART = 0.8
"""Two estimators' difference has at least this share of the larger error, since its own error is noisy."""
