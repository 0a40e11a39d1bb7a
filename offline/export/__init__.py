"""From trained modules to the parts of a version."""
