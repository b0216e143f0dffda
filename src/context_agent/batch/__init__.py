"""One program over many inputs, on this machine or on Temporal's workers."""
