"""HTTP only: schemas, routes, keys, limits and metrics."""
