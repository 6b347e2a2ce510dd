"""What follows maximum likelihood in a classical course: sufficiency, the UMVUE, large samples, intervals and tests."""
