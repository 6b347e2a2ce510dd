"""Exact mathematics that knows no statistics."""
