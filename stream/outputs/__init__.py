"""What `tmrw normalize` writes: a line for each post, or the records with their normalized text added."""

from stream.outputs.fields import annotated, results_by_record

__all__ = ["annotated", "results_by_record"]
