"""The formats that posts come in. docs/formats.md describes each."""
