"""Models and results as HTML."""
