"""A small matrix calculus over symbols that know their shape and symmetry, with the dimensions left as symbols."""
