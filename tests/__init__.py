"""Tests mirror the source folders. The modules beside this one are what they share."""
