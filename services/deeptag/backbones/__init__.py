"""The networks that turn a picture into a vector."""

import os

# Both libraries read their switch when they are imported, and only this package imports them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
