"""Models and results drawn with Matplotlib."""
