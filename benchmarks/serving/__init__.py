"""The speed and memory of serving, beside other services."""

from benchmarks.serving.rivals import TorchServer

__all__ = ["TorchServer"]
