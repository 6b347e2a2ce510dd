"""From a step and its page to a verdict."""
