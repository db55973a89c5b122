"""Stage two: the evidence that a post gives for each form on a shortlist."""
