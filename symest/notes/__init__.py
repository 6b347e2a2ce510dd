"""A person's document, checked step by step: find the maths, parse it, give it meaning, and ask the judge."""
