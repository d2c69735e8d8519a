"""What kernel.explain says and draws."""

import inspect
from xml.etree import ElementTree

import minihalide as mh
import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")
IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@mh.kernel
def regions(img):
    gray = cv2.GaussianBlur(cv2.cvtColor(img, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    _, labels = cv2.connectedComponents(cv2.threshold(gray, 128, 255, cv2.THRESH_BINARY)[1])
    return cv2.add(cv2.convertScaleAbs(labels), gray)


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_the_text_has_the_parts_and_the_real_calls_between_them():
    explanation = regions.explain(IMAGE)
    text, line = str(explanation), inspect.getsourcelines(regions.__wrapped__)[1] + 3
    assert text.startswith("regions: 2 fused parts, 1 step in Python")
    in_order = ["Part 1: ", "GaussianBlur", "reads img: 48x64x3 uint8", "Target "]
    in_order += [f"In Python, test_explain.py:{line}: ", "connectedComponents is not compiled", "_, labels ="]
    in_order += ["Part 2: ", "convertScaleAbs", "Target "]
    for expected in in_order:
        assert expected in text
        text = text[text.index(expected) :]
    assert [step.where.number for step in explanation.breaks] == [line]


def test_a_branch_on_a_computed_value_is_shown():
    explanation = mh.kernel(lambda a: a + 1 if a.mean() > 3 else a).explain(IMAGE)
    assert (len(explanation.parts), len(explanation.breaks)) == (2, 1)


def test_the_last_part_is_not_run():
    out = np.zeros((48, 64), np.uint8)
    assert len(mh.kernel(lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY)).explain(IMAGE, out=out).parts) == 1
    assert not out.any()


def test_the_drawing_has_each_operation_and_step():
    explanation = regions.explain(IMAGE)
    drawn = " ".join(texts(explanation._repr_svg_()))
    for expected in ("img", "48x64x3 uint8", "cvtColor", "threshold", "connectedComponents", "Part 2", "add"):
        assert expected in drawn
    assert explanation._repr_svg_() in explanation._repr_html_()


def test_names_and_source_stay_text():
    def function(a):
        return np.unique(cv2.blur(a, (3, 3)))  # </text></pre><b>

    function.__name__ = '<script>"&\0'
    explanation = mh.kernel(function).explain(IMAGE)
    assert texts(explanation._repr_svg_())[0].startswith('<script>"& :')
    assert "<script>" not in explanation._repr_html_()
    assert "<b>" not in explanation._repr_html_()


def test_long_functions_stay_short():
    def stepwise(a):
        for _ in range(40):
            a = np.sort(cv2.blur(a, (3, 3)), axis=0)
        return a

    explanation = mh.kernel(stepwise).explain(IMAGE)
    assert len(explanation.parts) == 40
    assert str(explanation).count("Target ") <= 2
    assert texts(explanation._repr_svg_())[-1] == "56 more steps"
