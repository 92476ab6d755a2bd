"""Deniz and Kiziloz's comparison of initial populations, as a study."""
