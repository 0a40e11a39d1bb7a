"""From users' files to sequences of item rows."""
