"""What a run costs, beside the same work done by its peers. See `python -m benchmarks.peers -h`."""
