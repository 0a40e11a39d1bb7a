"""The event log, visitors' histories and small documents, on SQLite or Redis."""
