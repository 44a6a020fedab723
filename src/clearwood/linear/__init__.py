"""Linear models: least squares, logistic regression, the perceptron, discriminants and SVMs."""
