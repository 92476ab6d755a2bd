"""How long every feature takes, through each interface."""
