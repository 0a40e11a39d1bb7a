"""Measuring accuracy through the serving engine."""
