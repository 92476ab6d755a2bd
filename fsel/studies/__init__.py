"""Grids of runs that compare methods."""
