"""A transcript as a document, in a language and a format."""
