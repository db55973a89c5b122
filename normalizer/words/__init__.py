"""Stage one: each word's shortlist of standard forms, ranked apart from any post."""
