"""What all the Python tests share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Or else onnxruntime reports its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def frame():
    """A BGR photograph."""
    return pytest.importorskip("cv2").imread(str(ROOT / "examples/photo.png"))
