"""Figures, HTML, JSON and CSV."""
