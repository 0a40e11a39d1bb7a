"""The speed and memory of serving, beside other services."""
