"""The `masked` kind of edit: words that are disguised to slip past a filter, such as sh*t and fr33."""
