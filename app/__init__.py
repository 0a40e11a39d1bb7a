"""The service. It imports neither torch nor `offline`."""

import os

# ONNX Runtime's builds report to Microsoft by default. It reads this once, as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
