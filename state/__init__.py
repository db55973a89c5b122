"""What is learned from text: tokens, windowed counts, vectors, clusters, and the stores that hold them."""
