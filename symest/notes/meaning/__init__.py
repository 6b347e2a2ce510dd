"""What the page says its letters are: definitions, ranges and shapes."""
