"""The running service: sources, the learner and refresher loops, HTTP, the dashboard and the command line."""
