"""Checks the manual: its Python, its schedule files, its links and its paths. tests/docs runs its C++."""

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
ALL_PAGES = {page: page.read_text() for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
PAGES = [page for page, text in ALL_PAGES.items() if BLOCK.search(text)]


def script_of(text):
    """The blocks alone, each on the lines that it has in the page."""
    script = "frame = __import__('cv2').imread('photo.png')"
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_of_a_page_runs(page, tmp_path):
    """Its blocks are one script, which has a BGR `frame`, a photo.png and a model.onnx."""
    shutil.copy(ROOT / "examples/photo.png", tmp_path)
    (tmp_path / "model.onnx").write_bytes(classifier().SerializeToString())
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page.read_text()))
    environment = os.environ | {"PYTHONPATH": str(Path(mh.__file__).parents[1])}
    result = subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_each_schedule_file_is_read(tmp_path):
    files = re.findall(r"^```yaml\n(.*?)^```", "".join(ALL_PAGES.values()), re.MULTILINE | re.DOTALL)
    assert files
    for text in files:
        (tmp_path / "schedule.yml").write_text(text)
        assert mh.ScheduleFile.load(tmp_path / "schedule.yml").entries


def prose_of(page):
    return re.sub(r"^```.*?^```", "", ALL_PAGES[page], flags=re.MULTILINE | re.DOTALL)


def links_of(page):
    """The file and the anchor of each link into the repository."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere():
    assert not [
        (page.name, str(target), anchor)
        for page in ALL_PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]


def test_each_path_exists():
    """A word in capitals, as in `bench/NAME.cpp`, stands for any name."""
    path = re.compile(r"`((?:bench|cmake|docs|examples|include|modules|src|tests|tools)/[a-z0-9_./-]*)[` ]")
    assert not [(page.name, p) for page in ALL_PAGES for p in path.findall(prose_of(page)) if not (ROOT / p).exists()]
