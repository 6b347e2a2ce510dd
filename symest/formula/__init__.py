"""A formula as written: its tree, what its names mean, its value, its LaTeX and its SymPy counterpart."""
