"""The normalizer as a part of other libraries' pipelines. Each needs its extra."""
