"""Possible worlds: a value for each symbol, and one joint distribution, that meet what the page states."""
