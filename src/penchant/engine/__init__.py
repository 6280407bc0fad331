"""The engine, and the states and strategies that it derives from the model and the rules."""
