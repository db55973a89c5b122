"""From text to tokens and their 64-bit keys."""
