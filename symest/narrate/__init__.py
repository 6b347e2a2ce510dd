"""From facts to steps: the page on which an argument is written."""
