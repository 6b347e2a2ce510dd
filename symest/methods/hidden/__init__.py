"""Models with independent hidden variables: EM, and the estimates that come of integrating those variables out."""
