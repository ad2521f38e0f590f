"""Spin models and their universality classes."""
