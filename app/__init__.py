"""The service. It imports neither torch nor `offline`."""
