"""How fast `/events` takes events in: `python -m benchmarks.intake STORE`. Needs wrk and redis-server."""
