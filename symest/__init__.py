"""Checked, textbook-style derivations for statistical estimation."""
