"""The sections of docs/measurements.md. Each is a function that turns eval/results into Markdown."""
