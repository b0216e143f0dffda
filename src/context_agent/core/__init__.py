"""The data of a run, and the pure decisions about it. Nothing here calls a model."""
