"""Functions as users write them. Each story is told twice, with and without the decorator, and must yield the same."""

import bisect
import collections
import contextlib
import copy
import dataclasses
import functools
import heapq
import json
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import cv2
import minihalide as mh
import numpy as np
import pytest
from numpy_checks import assert_same

Stats = collections.namedtuple("Stats", "low high")
STORIES = []
LEVEL = 0
PREVIOUS = None


def story(function):
    STORIES.append(function)
    return function


def frames(count=5, shape=(40, 56, 3), top=256):
    """Smooth, so that they have shapes, and some darker than others."""
    for seed in range(count):
        coarse = np.random.default_rng(seed).integers(0, top // (1 + seed % 3), (5, 7, *shape[2:]), np.uint8)
        yield cv2.resize(coarse, shape[1::-1])


def greys(count=5, **options):
    return frames(count, (40, 56), **options)


def each(function, images=None):
    """What it gives or raises for each image, and what it leaves in the image."""
    for image in images or [*frames(4), *frames(2, (33, 47, 3))]:
        try:
            yield function(image)
        except (LookupError, ValueError, ArithmeticError, cv2.error) as error:
            yield type(error).__name__
        else:
            yield image


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


@story
def boxes_are_drawn_around_contours(kernel):
    @kernel
    def annotate(image):
        _, mask = cv2.threshold(cv2.GaussianBlur(grey(image), (5, 5), 0), 0, 255, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        crops = []
        for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:2]:
            x, y, w, h = cv2.boundingRect(contour)
            crops.append(255 - image[y : y + h, x : x + w])
            cv2.rectangle(image, (x, y), (x + w, y + h), (0, 255, 0), 1)
        cv2.putText(image, f"{len(contours)} {mask.mean():.1f}", (2, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (9, 9, 9))
        return crops, image // 2

    yield from each(annotate)


@story
def a_canvas_is_fresh_at_each_call(kernel):
    @kernel
    def spot(image):
        mask = np.zeros(image.shape[:2], np.uint8)
        before = mask + 1
        cv2.circle(mask, cv2.minMaxLoc(grey(image))[3], 6, 255, -1)
        return cv2.bitwise_and(image, image, mask=mask), before, mask

    @kernel
    def ring(image):
        mask = np.zeros(image.shape[:2], np.uint8)
        cv2.circle(mask, (20, 20), 9, 255, 2)
        return mask

    yield from each(spot)
    for image in frames():
        yield (result := ring(image))
        result += 3


@story
def components_and_moments(kernel):
    @kernel
    def largest(image):
        count, labels, stats, _ = cv2.connectedComponentsWithStats((grey(image) > 60).astype(np.uint8))
        if count < 2:
            return None
        mask = np.uint8(labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])) * 255
        m = cv2.moments(mask)
        return mask, int(m["m10"] / m["m00"]), [int(np.sum(labels == i)) for i in range(count)]

    yield from each(largest)


@story
def computed_numbers_feed_later_calls(kernel):
    @kernel
    def auto_canny(image, sigma=0.33):
        v = np.median(image)
        return cv2.Canny(grey(image), int(max(0, (1 - sigma) * v)), int(min(255, (1 + sigma) * v)))

    @kernel
    def stretch(image):
        low, high = np.percentile(image, (2, 98))
        return np.clip((image - low) * 255.0 / (high - low), 0, 255).astype("uint8")

    @kernel
    def crop(image):
        ys, xs = np.nonzero(grey(image) > 70)
        return image[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1].copy()

    @kernel
    def equalise(image):
        cdf = np.histogram(image.ravel(), 256, [0, 256])[0].cumsum()
        return (cdf * 255 // cdf[-1]).astype(np.uint8)[image]

    for function in (auto_canny, stretch, crop, equalise):
        yield from each(function)


@story
def a_loop_runs_until_nothing_is_left(kernel):
    @kernel
    def skeleton(image):
        mask = cv2.threshold(grey(image), 70, 255, 0)[1]
        mask[[0, -1]] = 0
        bones, cross = np.zeros(mask.shape, np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        while cv2.countNonZero(mask):
            eroded = cv2.erode(mask, cross)
            bones = cv2.bitwise_or(bones, cv2.subtract(mask, cv2.dilate(eroded, cross)))
            mask = eroded.copy()
        return bones

    yield from each(skeleton)


@story
def scalars_change(kernel):
    @kernel
    def adjust(image, gamma, size, colour=(1, 2, 3), flip=False):
        table = np.array([((i / 255.0) ** (1 / gamma)) * 255 for i in np.arange(0, 256, 1)]).astype("uint8")
        image = cv2.medianBlur(cv2.LUT(image, table), size | 1)
        image[: size * 2] = colour
        return image[:, ::-1] if flip else image, f"{size}", isinstance(gamma, int), size is None

    for image, gamma, size in zip(frames(), (1, 2.2, 1.0, 2.2, 0.5), (3, 3, 4, 3, 2), strict=True):
        yield adjust(image, gamma, size), adjust(image, gamma, size, [size, 0, 9], flip=size > 2)


@story
def a_scalar_meets_a_break(kernel):
    @kernel
    def gain(image, k):
        if image.mean() > 1000:
            return image
        return image * k, cv2.addWeighted(image, k, image, 0, k), np.where(image > k, k, 0), image[int(k) :]

    for k in (2, 3, 2, 2.0, 2.5, np.uint8(2), np.float32(2), True, 0.0, -0.0, 300, 2):
        yield from each(lambda image: gain(image, k), frames(2))  # noqa: B023


@story
def a_global_holds_the_last_frame(kernel):
    global PREVIOUS, LEVEL
    PREVIOUS, LEVEL = None, 0

    @kernel
    def motion(image):
        global PREVIOUS, LEVEL
        now = grey(image)
        moved = cv2.absdiff(now, now if PREVIOUS is None else PREVIOUS) > LEVEL
        PREVIOUS = now
        LEVEL += 7
        return moved

    yield from each(motion, frames())
    yield PREVIOUS, LEVEL


@story
def a_function_keeps_state_in_its_attributes(kernel):
    def count():
        count.calls = getattr(count, "calls", 0) + 1
        return count.calls

    @kernel
    def motion(image):
        if not hasattr(motion, "last"):
            motion.last = image
        moved, motion.last = cv2.absdiff(image, motion.last), image
        return moved

    @kernel
    def scaled(image):
        return image * getattr(scaled, "gain", 1)

    yield from each(motion, frames())
    yield from each(kernel(lambda image: image + count()))
    for gain in (2, 3):
        yield from each(scaled, frames(2))
        scaled.gain = gain


@story
def an_object_keeps_a_background(kernel):
    class Detector:
        def __init__(self):
            self.mean, self.count, self.recent, self.areas = None, 0, collections.deque(maxlen=3), []

        @kernel
        def update(self, image):
            now = grey(image)
            if self.mean is None:
                self.mean = now.astype(np.float32)
            self.mean *= 0.5
            self.mean += now / np.float32(2)
            self.count += 1
            self.recent.append(now)
            mask = cv2.absdiff(now, cv2.convertScaleAbs(self.mean)) > 9
            self.areas.append(mask.sum())
            return mask, np.max(self.recent, axis=0), len(self.areas)

    first, second = Detector(), Detector()
    for image in frames():
        yield first.update(image), second.update(~image), first.mean, first.count, first.areas


@story
def settings_change_between_calls(kernel):
    @dataclasses.dataclass
    class Settings:
        size: int = 3
        low: list = dataclasses.field(default_factory=lambda: [0, 0, 40])

    settings, options, space = Settings(), {"steps": ["blur"], "k": {"gain": 2}}, SimpleNamespace(bias=1)
    weights = np.ones((3, 3), np.uint8)

    @kernel
    def process(image, given):
        for step in options["steps"]:
            image = cv2.blur(image, (given.size,) * 2) if step == "blur" else cv2.dilate(image, weights)
        return cv2.inRange(image, np.array(given.low), np.array([255] * 3)), image * options["k"]["gain"] + space.bias

    changes = [
        lambda: setattr(settings, "size", 5),
        lambda: settings.low.__setitem__(2, 90),
        lambda: options["steps"].append("dilate"),
        lambda: weights.__setitem__(0, 0),
        lambda: options["k"].update(gain=0.5),
        lambda: setattr(space, "bias", 4),
    ]
    for change in [*changes, int]:
        yield from each(lambda image: process(image, settings), frames(2))
        change()


@story
def captured_arrays_change_around_a_break(kernel):
    small, large, matrix = np.arange(256, dtype=np.uint8), np.ones((40, 56, 3), np.int32), np.eye(3, dtype=np.float32)

    @kernel
    def process(image):
        sharp = cv2.filter2D(image, -1, matrix)
        return (small[sharp] + large, cv2.transform(image, matrix)) if image.any() else None

    for _ in range(3):
        yield from each(process, frames(2))
        small[:] = small[::-1] // 2
        large += 3
        matrix[0, 1] += 1


@story
def cv2_objects_have_state(kernel):
    clahe, subtractor = cv2.createCLAHE(2.0, (2, 2)), cv2.createBackgroundSubtractorMOG2()
    contrast = kernel(lambda image: clahe.apply(image))
    yield from each(contrast, greys(2))
    clahe.setClipLimit(40)
    yield from each(contrast, greys(2))
    yield from each(kernel(lambda image: cv2.erode(subtractor.apply(image), None)), frames())


@story
def random_numbers_are_drawn_at_each_call(kernel):
    generator = np.random.default_rng(1)
    random.seed(1)
    np.random.seed(1)
    cv2.setRNGSeed(1)

    @kernel
    def augment(image):
        image = cv2.flip(image, 1) if random.random() < 0.5 else image
        x = np.random.randint(0, 9)
        return image[:, x : x + 30] * random.uniform(0.5, 1.5) + generator.integers(0, 9, (image.shape[0], 30, 3))

    @kernel
    def noisy(image):
        noise = np.zeros(image.shape, np.uint8)
        cv2.randu(noise, 0, 30)
        return cv2.add(image, noise)

    yield from each(augment)
    yield from each(noisy)


@story
def libraries_change_the_lists_that_they_are_given(kernel):
    best, ranked = [], []
    random.seed(2)

    @kernel
    def shuffle(image):
        order = [0, 1, 2]
        random.shuffle(order)
        planes = list(cv2.split(image))
        random.shuffle(planes)
        planes[0] += 1
        heapq.heappush(best, int(image.sum()))
        bisect.insort(ranked, int(image.max()))
        return image[..., order], cv2.merge(planes), best[0]

    yield from each(shuffle)
    yield best, ranked


@story
def a_stored_list_is_the_same_list(kernel):
    state, groups = SimpleNamespace(), collections.defaultdict(list)

    @kernel
    def collect(image):
        state.found = found = []
        found.append(image.max())
        state.found.append(1)
        groups[image.shape].append(image.min())
        return len(found)

    yield from each(collect)
    yield state.found, list(groups.values())


@story
def a_stored_array_is_the_same_array(kernel):
    state, recent = SimpleNamespace(), collections.deque([np.zeros((40, 56), np.uint8)])

    @kernel
    def accumulate(image):
        oldest = recent[0]
        oldest += image
        state.total = total = np.zeros(image.shape, np.int32)
        total += image
        state.copy = copied = image + 1
        copied[::2] = 0

    for image in greys():
        yield accumulate(image), recent[0], state.total, state.copy


@story
def a_loop_fails_inside_try(kernel):
    @kernel
    def count(image):
        counts = np.zeros(130, np.int32)
        try:
            for y in range(image.shape[0]):
                for x in range(image.shape[1]):
                    counts[image[y, x]] += 1
        except IndexError:
            return None
        return counts

    yield from each(count, [*greys()][::-1])


@story
def untraced_code_sees_what_was_changed(kernel):
    global LEVEL
    LEVEL, seen = 0, []

    class Report:
        def __init__(self):
            self.level, self.count = LEVEL, len(seen)
            seen.append(-1)

    @kernel
    def report(image):
        global LEVEL
        LEVEL += 1
        seen.append(LEVEL)
        made = Report()
        return image + made.level, made.count, len(seen)

    yield from each(report)
    yield seen


@story
def caches_fill(kernel):
    @functools.lru_cache
    def ramp(width):
        return np.arange(width, dtype=np.uint8)[:, None]

    @kernel
    def shade(image, cache={}):  # noqa: B006
        if image.shape not in cache:
            cache[image.shape] = np.zeros(image.shape, np.int32)
        total = cache[image.shape]
        total += image + ramp(image.shape[1])
        return total // 2

    yield from each(shade)


@story
def arguments_change_in_place(kernel):
    @kernel
    def censor(image):
        face = image[5:25, 10:30]
        face[:] = cv2.blur(face, (7, 7))
        image[..., 0], image[..., 2] = image[..., 2], image[..., 0].copy()
        image[1:] += image[:-1]
        image[image > 200] = 0
        cv2.GaussianBlur(image, (3, 3), 0, dst=image)
        np.maximum(image, 9, out=image)
        return face

    @kernel
    def add_into(first, second):
        first += 1
        first += second
        return second * 2

    yield from each(censor)
    for image in frames():
        yield add_into(image, ~image), add_into(image, image), add_into(image, image[::-1]), image


@story
def views_outlive_a_break(kernel):
    @kernel
    def paint(image):
        bright = image + 1
        top, flat = bright[:9], bright.reshape(-1, 3)
        if top.max() > 3:
            top //= 2
        cv2.line(top, (0, 0), (30, 8), (1, 2, 3))
        flat[::5] = 7
        bright.sort(axis=2)
        return bright, top.sum(), flat[3]

    yield from each(paint)


@story
def a_lookup_fails_inside_try(kernel):
    palette = np.arange(130 * 3).reshape(130, 3)

    def paint(labels):
        return palette[labels]

    @kernel
    def careful(labels):
        try:
            return paint(labels)
        except IndexError:
            return paint(labels % 130) + 1

    @kernel
    def quiet(labels):
        result = labels
        with contextlib.suppress(IndexError):
            result = np.take(palette[:, 0], labels)
        return result

    def brightest(labels):
        try:
            return int(labels.max())
        except Exception:
            return -1

    for function in (careful, quiet, kernel(lambda labels: (paint(labels), brightest(labels)))):
        yield from each(function, [*greys()][::-1])


@story
def arithmetic_fails_inside_try(kernel):
    @kernel
    def ratio(image):
        try:
            return cv2.countNonZero(image) / cv2.countNonZero(cv2.inRange(image, 140, 255))
        except ZeroDivisionError:
            return -1.0

    @kernel
    def dimmest(image):
        try:
            return image[image > 140].min()
        except ValueError:
            return None

    yield from each(ratio, greys())
    yield from each(dimmest, greys())


@story
def a_handler_never_sees_the_tracer_fail(kernel):
    @kernel
    def flatten(image):
        copied = image + 1
        try:
            copied.shape = (-1,)
        except:  # noqa: E722
            return None
        return copied

    @kernel
    def invert(image):
        try:
            with np.errstate(divide="raise"):
                return 1 / (image // 60)
        except Exception:
            return 0

    @kernel
    def pack(image, size):
        try:
            return bytes(memoryview(image + 1))[:9], "ab" * size, bytes([size])
        except TypeError:
            return None

    yield from each(flatten)
    yield from each(invert, [np.full((9, 9), 99), *greys()])
    yield from each(lambda image: pack(image, 2))


@story
def cv2_and_shapes_fail_inside_try(kernel):
    @kernel
    def to_grey(image):
        try:
            height, width, _ = image.shape
        except ValueError:
            height, width = image.shape
        try:
            image = grey(image)
        except cv2.error:
            image = image + 1
        return image[: height // 2, : width // 2]

    yield from each(to_grey, [*frames(2), *greys(2), *frames(2)])


@story
def an_exception_follows_a_change(kernel):
    log = []

    @kernel
    def check(image):
        image[0] = 1
        log.append("begun")
        if image.max() > 150:
            raise ValueError("too bright")
        log.append("done")

    images = [*frames()]
    yield from each(check, images)
    yield images, log


@story
def nothing_happens_after_a_failed_lookup(kernel):
    table, log = np.arange(130), collections.deque()

    @kernel
    def look(labels):
        found = table[labels]
        log.append(1)
        return found

    yield from each(look, greys())
    yield len(log)


@story
def results_are_objects_and_generators(kernel):
    @dataclasses.dataclass
    class Result:
        mask: np.ndarray
        area: int

    def levels(image):
        for _ in range(3):
            yield (image := cv2.pyrDown(image))

    describe = kernel(lambda image: json.dumps({"mean": float(image.mean()), "shape": image.shape}))
    wrap = kernel(lambda image: Result(image > 99, int((image > 99).sum())))
    for image in frames(3):
        yield describe(image), dataclasses.astuple(wrap(image)), list(kernel(levels)(image))
        yield kernel(lambda image: Stats(image.min(), image.max()))(image), kernel(lambda a: [*levels(a)])(image)


@story
def a_returned_closure_still_works(kernel):
    @kernel
    def matcher(image):
        reference = grey(image)
        return lambda other: cv2.absdiff(reference, grey(other))

    first, second, third = frames(3)
    matchers = matcher(first), matcher(second)
    yield [match(third) for match in matchers]


@story
def threads_work_on_channels(kernel):
    @kernel
    def blur(image):
        with ThreadPoolExecutor(2) as pool:
            return cv2.merge(list(pool.map(lambda plane: cv2.blur(plane, (3, 3)) + 1, cv2.split(image))))

    yield from each(blur)


@story
def callbacks_and_tiles(kernel):
    bias = [1]

    @kernel
    def tiles(image):
        out = np.empty_like(image)
        for y in range(0, image.shape[0], 16):
            for x in range(0, image.shape[1], 16):
                out[y : y + 16, x : x + 16] = image[y : y + 16, x : x + 16].max(axis=(0, 1))
        return out

    rows = kernel(lambda image: np.apply_along_axis(lambda row: row.max() + bias[0], 1, image))
    made = kernel(lambda image: image + np.fromfunction(lambda y, x: x + bias[0], image.shape))
    yield from each(tiles)
    for bias[0] in (1, 2):
        yield from each(rows, greys(2))
        yield from each(made, greys(2))


@story
def types_and_layouts_vary(kernel):
    @kernel
    def to_bytes(image):
        if not isinstance(image, np.ndarray):
            image = np.asarray(image)
        if image.ndim == 2:
            image = np.stack([image] * 3, -1)
        if np.issubdtype(image.dtype, np.floating):
            image = (image * 255).round()
        return np.ascontiguousarray(image, np.uint8), image.flags.c_contiguous and image.dtype == np.uint8

    image = next(frames())
    for given in (
        image,
        image / 255,
        image[..., 0],
        image[::2],
        image[:3, :2].tolist(),
        image > 9,
        image[:0],
        image,
    ):
        yield to_bytes(given)


@story
def strides_and_flags_are_read_at_each_call(kernel):
    inspect = kernel(lambda image: (image.flags["C_CONTIGUOUS"], image.strides, image.flags.writeable))
    fill = kernel(lambda image: image.reshape(-1).fill(3))
    dense = kernel(lambda image: np.ascontiguousarray(image).__iadd__(1))
    for function in (inspect, fill, dense):
        yield from each(function, [next(greys()), next(frames())[..., 0], next(greys()), next(greys())[:, ::-1]])


@story
def letterbox_and_boxes(kernel):
    @kernel
    def letterbox(image, boxes, size=64):
        ratio = min(size / image.shape[0], size / image.shape[1])
        width, height = round(image.shape[1] * ratio), round(image.shape[0] * ratio)
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST)
        image = cv2.copyMakeBorder(image, 0, size - height, 0, size - width, cv2.BORDER_CONSTANT, value=(114,) * 3)
        boxes[:, :4] *= ratio
        boxes = boxes[boxes[:, 4] > 0.5]
        return image.transpose(2, 0, 1)[::-1] / np.float32(255), boxes[boxes[:, 4].argsort()[::-1]]

    for seed, image in enumerate(frames()):
        boxes = np.random.default_rng(seed).random((seed % 3 * 4, 5))
        yield letterbox(image, boxes, 64 - seed % 2 * 16), boxes


@story
def a_sample_is_a_dict_that_is_changed(kernel):
    @kernel
    def transform(sample):
        sample["image"] = sample["image"][:, ::-1] + 1
        sample.setdefault("steps", []).append("flip")
        del sample["junk"]
        return sample

    for image in frames(3):
        sample = {"image": image, "junk": 1}
        result = transform(sample)
        yield result is sample, list(result.values()), list(sample.values())


@story
def a_drawing_follows_the_place_that_it_is_given(kernel):
    @kernel
    def mark(image, centre, points):
        mask = np.zeros(image.shape[:2], np.uint8)
        cv2.circle(mask, centre, 5, 255, -1)
        cv2.fillPoly(mask, [points], 99)
        return np.where(mask[..., None] > 0, cv2.blur(image, (5, 5)), image)

    for step, image in enumerate(frames()):
        yield mark(image, (9 + step % 2, 9), np.array([[0, 0], [30, step], [20, 30]], np.int32))


@story
def weights_are_computed_from_the_image(kernel):
    @kernel
    def smear(image):
        weights = np.zeros((3, 3), np.float32)
        weights[1, int(image[0, 0, 0]) % 3] = 1
        shift = np.float32([[1, 0, image[0, 0, 1] % 7], [0, 1, 2]])
        large = np.zeros((15, 15), np.float32)
        large[7, int(image[0, 0, 2]) % 15] = 1
        moved = cv2.warpAffine(image, shift, image.shape[1::-1], flags=cv2.INTER_NEAREST)
        return cv2.filter2D(moved, -1, weights), cv2.dilate(image, large.astype(np.uint8))

    yield from each(smear)


@story
def a_buffer_is_reused_for_each_frame(kernel):
    buffer, kept = np.empty((40, 56, 3), np.uint8), []

    def read(source):
        np.copyto(buffer, source)
        return buffer

    @kernel
    def difference(first, second):
        before = read(first) + 1
        kept.append(before)
        return before - read(second)

    for image in frames():
        yield difference(image, image // 3), kept, buffer


@story
def an_untraced_object_overwrites_what_was_read(kernel):
    class Camera:
        def __init__(self):
            self.frame = np.zeros((40, 56), np.uint8)

    def grab(camera):
        while True:
            camera.frame += 3
            yield

    camera = Camera()
    ticks = grab(camera)

    @kernel
    def step(image):
        before = image + camera.frame
        next(ticks)
        return before, image + camera.frame

    yield from each(step, greys())


@story
def helpers_and_methods_are_replaced(kernel):
    class Filter:
        gain = 1

        def __call__(self, image):
            return self.apply(image) * self.gain

        def apply(self, image):
            return image + 1

    steps, first = [np.flipud], Filter()
    run = kernel(lambda image: functools.reduce(lambda so_far, step: step(so_far), steps, first(image)))
    changes = [
        lambda: setattr(Filter, "gain", 2),
        lambda: setattr(first, "gain", 3),
        lambda: setattr(Filter, "apply", lambda self, image: image + 2),
        lambda: setattr(first, "apply", np.invert),
        lambda: steps.append(functools.partial(cv2.blur, ksize=(3, 3))),
        lambda: steps[-1].keywords.update(ksize=(5, 5)),
    ]
    for change in [*changes, int]:
        yield from each(run, frames(2))
        change()


@story
def the_environment_and_files_are_read_at_each_call(kernel):
    with tempfile.TemporaryDirectory() as folder:
        picture, table = f"{folder}/picture.png", Path(folder, "table.npy")

        @kernel
        def combine(image):
            cv2.imwrite(picture, image // 2)
            return cv2.imread(picture) + np.load(table) + len(os.listdir(folder))

        for step, image in enumerate(frames()):
            np.save(table, np.full(3, step))
            Path(folder, str(step)).touch()
            yield combine(image)


@story
def scalars_behave_as_numbers(kernel):
    @kernel
    def describe(image, level):
        counts = collections.Counter(image[0, :9, 0].tolist())
        names = {0: "dark", 1: "bright"}
        mean = image.mean()
        total = 0
        for row in image[:3]:
            total += int(row.max())
        kinds = type(level) is int, np.isscalar(mean), isinstance(mean, float), callable(image), np.ndim(level)
        return (
            counts.most_common(1),
            names[int(mean > level)],
            "%.2f" % mean,  # noqa: UP031
            round(mean, 1),
            total,
            kinds,
            level in (60, 61),
            sorted([level, 60.5]),
            hasattr(level, "__len__"),
            hasattr(mean, "__len__"),
            isinstance(level, collections.abc.Iterable),
        )

    for level in (60, 61, 60.0, 99):
        yield from each(lambda image: describe(image, level), frames(2))  # noqa: B023


@story
def a_size_is_a_number_or_a_pair(kernel):
    @kernel
    def shrink(image, size):
        try:
            width, height = size
        except TypeError:
            width = height = size
        match size:
            case int():
                image = image + 1
            case (_, _):
                image = image + 2
        return image[:height, :width]

    for size in (9, (9, 5), [4, 5], 7):
        yield from each(lambda image: shrink(image, size), frames(2))  # noqa: B023


@story
def identity_is_tested(kernel):
    class Options:
        pass

    def is_bright(image):
        return cv2.countNonZero(cv2.inRange(image, 200, 255)) > 0

    def has_zero(image):
        found = False
        for y in range(image.shape[0]):
            for x in range(image.shape[1]):
                found = found or bool(image[y, x] == 0)
        return found

    options = Options()
    for function in (
        lambda image: image / 255 if image.dtype.type is np.uint8 else image,
        lambda image: [each.__class__ is np.ndarray for each in (image, 1)],
        lambda image: image + (options.__class__ is Options),
        lambda image: image + 1 if is_bright(image) is True else image,
        lambda image: image + 1 if has_zero(image) is False else image,
    ):
        yield from each(kernel(function), greys(3))


@story
def settings_are_compared_and_added(kernel):
    @dataclasses.dataclass
    class Settings:
        gain: int = 1

    class Forwarding:
        def __getattr__(self, name):
            return getattr(settings, name)

    settings, usual, forwarding = Settings(), Settings(), Forwarding()
    functions = [
        kernel(lambda image: (image + (settings == usual), image + (settings != usual))),
        kernel(lambda image: image + getattr(usual, "bias", 0)),
        kernel(lambda image: image + getattr(forwarding, "extra", 0)),
    ]
    for owner, name in (settings, "gain"), (Settings, "bias"), (settings, "extra"), (usual, "gain"):
        for function in functions:
            yield from each(function, greys(2))
        setattr(owner, name, 3)


@story
def a_wrapped_function_has_its_own_out(kernel):
    def add_to(image, gain=1, out=None):
        out += image * gain
        return out

    @functools.wraps(add_to)
    def logged(*args, **kwargs):
        return add_to(*args, **kwargs)

    class Adder:
        def __call__(self, image, out=None):
            return image if out is None else add_to(image, out=out)

    for function in map(kernel, (logged, Adder(), functools.partial(add_to, gain=2))):
        for image in frames(2):
            yield function(image, out=image // 3)


@story
def results_that_share_memory_still_do(kernel):
    same = kernel(lambda image: image if image.ndim == 3 else None)
    halves = kernel(lambda image: (image[:20], image[20:]))
    for image in frames(3):
        top, _ = halves(image)
        top[:] = 0
        yield same(image) is image, image


@story
def other_arrays_pass_through(kernel):
    masked = kernel(lambda image: np.ma.masked_less(image + 1, 50).mean(axis=0).filled(0))
    spectrum = kernel(lambda image: np.abs(np.fft.ifft2(np.fft.fft2(image) * 2)).round().astype(int))
    packed = kernel(lambda image: np.frombuffer((image + 1).tobytes(), np.uint16).view(np.uint8) + 1)
    windows = kernel(lambda image: np.lib.stride_tricks.sliding_window_view(image + 1, (3, 3)).max(axis=(2, 3)))
    for function in (masked, spectrum, packed, windows):
        yield from each(function, greys())


@story
def counts_are_scattered(kernel):
    totals = np.zeros(256, int)

    @kernel
    def count(image):
        before = totals * 2
        np.add.at(totals, image, 1)
        totals[image[0]] += 1
        image.flat[::7] = 0
        np.putmask(image, image > 99, 5)
        return before, np.unique(image, return_counts=True)[1], np.bincount(image.ravel())

    yield from each(count, greys())
    yield totals


@story
def a_kernel_recurses_and_calls_another(kernel):
    @kernel
    def halve(image):
        return cv2.pyrDown(image)

    @kernel
    def pyramid(image, levels):
        return [image] if levels == 0 or image.max() < 90 else [image, *pyramid(halve(image), levels - 1)]

    for levels in (1, 3, 2):
        yield from each(lambda image: pyramid(image, levels))  # noqa: B023


@pytest.mark.parametrize("tell", STORIES, ids=lambda function: function.__name__)
def test_the_decorator_changes_nothing(tell):
    expected, found = ([copy.deepcopy(step) for step in tell(kernel)] for kernel in (lambda same: same, mh.kernel))
    assert expected
    assert_same(found, expected)
