"""Deciding what to sample, running it and analysing it."""
