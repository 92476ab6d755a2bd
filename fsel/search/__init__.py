"""Searchers and what they search."""
