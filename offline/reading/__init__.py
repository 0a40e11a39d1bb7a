"""Reads the files that users bring: events, browsing sessions and catalogues."""
