"""Phase classifiers and their training."""
