"""Pictures, settings, jobs and errors: the values that every other layer shares."""
