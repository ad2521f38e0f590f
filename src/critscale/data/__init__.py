"""Samples, the run store and readers for users' files."""
