"""Fitting the ranker to labels, and scoring it against them."""
