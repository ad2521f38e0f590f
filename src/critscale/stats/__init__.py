"""Autocorrelation, reweighting, resampling and averaging over fits."""
