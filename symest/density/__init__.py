"""One representation of a log-density, and the laws that are recognised in it."""
