"""The nearest call that passes. ``nearest`` searches among each argument's ``neighbours``."""
