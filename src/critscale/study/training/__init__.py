"""Training classifiers, explaining them, and finding labels for them."""
