"""From an experiment's results to Markdown, LaTeX and one self-contained page."""
