"""Maximisation that argues its case, for a likelihood and a posterior alike."""
