"""Runs the Python blocks of each page in order, as one script that has a BGR `frame`, a photo.png and a model.onnx."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import minihalide as mh
import pytest
from small_models import classifier

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if BLOCK.search(page.read_text())]


def script_of(text):
    """The blocks alone, each on the lines that it has in the page."""
    script = "frame = __import__('cv2').imread('photo.png')"
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_of_a_page_runs(page, tmp_path):
    shutil.copy(ROOT / "examples/photo.png", tmp_path)
    (tmp_path / "model.onnx").write_bytes(classifier().SerializeToString())
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page.read_text()))
    environment = os.environ | {"PYTHONPATH": str(Path(mh.__file__).parents[1])}
    result = subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
