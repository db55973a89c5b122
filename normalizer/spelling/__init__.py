"""How one spelling relates to another: reduced forms, edit distance and the noisy channel."""
