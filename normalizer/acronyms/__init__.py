"""Finds what acronyms stand for, among the phrases of the same stream."""
