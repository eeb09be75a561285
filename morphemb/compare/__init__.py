"""The two papers' experiments on any data, with cached steps and a report."""
