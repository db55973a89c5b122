"""The learner's loop, the refresher's loop, and the life of the model that they write."""
