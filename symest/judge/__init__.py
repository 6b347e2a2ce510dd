"""Is this claim true? One judge answers for our own steps and for a person's."""

from .verdicts import judge, typical_sign

__all__ = ["judge", "typical_sign"]
