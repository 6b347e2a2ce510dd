"""How good is an estimator? The Fisher information and its bound, the bias and the mean squared error."""
