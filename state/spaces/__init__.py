"""Dense vector spaces: how they are stored, the truncated SVD, LSA, and projections for plots."""
