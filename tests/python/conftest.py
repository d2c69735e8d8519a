"""What all the Python tests share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def frame():
    """A BGR photograph."""
    return pytest.importorskip("cv2").imread(str(ROOT / "examples/photo.png"))
