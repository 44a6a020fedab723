"""The search for a short, accurate rule list."""
