"""HTTP: the API, the dashboard, metrics and probes."""
