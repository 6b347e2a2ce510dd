"""From a model to its derivation, one method to a module or package."""
