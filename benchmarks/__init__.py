"""Timings beside peers, and accuracy over the suite. Run `python -m benchmarks --help`."""
