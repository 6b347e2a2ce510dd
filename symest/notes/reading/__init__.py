"""From a document to lines of formulas, each side in all its sensible readings."""
