import os

from hypothesis import HealthCheck, settings

# A step that fails its check, or a crash in a method, must fail the test instead of becoming "undecided".
os.environ["SYMEST_DEBUG"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
