"""The trusted core: facts, the theorems that make them, and the answers that they warrant."""
