"""tmrw beside its peers, on the same input and threads, in one run: python -m bench.speed CORPUS..."""
