"""Benchmarks. Each is run as `python -m bench.NAME`, and prints Markdown tables."""
