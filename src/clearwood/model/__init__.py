"""What all models share: conditions, explanations, working, wording and the model file."""
