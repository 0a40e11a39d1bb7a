"""Histories in, ranked items out, a batch at a time, with no I/O."""
