"""The claims that the step checker tests, by the exact interpreter alone."""
