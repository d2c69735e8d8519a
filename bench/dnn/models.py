"""The benchmark's model files. As a program, it packs them small into a folder, for another machine."""

import sys
import tarfile
import tempfile
import zlib
from pathlib import Path

import engines
import networks
import numpy as np
import onnx
from onnx import numpy_helper

FLOAT = ["resnet18", "resnet50", "mobilenet_v2", "squeezenet"]
# A prime, so that rows differ; and of floats, less than gzip's window.
PERIOD = 4099


def model_file(name: str) -> Path:
    """It is kept until the builders change."""
    builders = Path(networks.__file__).parent
    version = zlib.crc32(b"".join(file.read_bytes() for file in sorted(builders.glob("*.py"))))
    path = builders.parents[1] / "build" / "networks" / f"{name}-{version}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        for stale in path.parent.glob(f"{name}-*"):
            stale.unlink()
        onnx.save(networks.seeded(name), path.with_suffix(".new"))
        path.with_suffix(".new").rename(path)
    return path


def pack(name: str, folder: Path) -> None:
    """NAME.tar.gz: the model with weights that repeat, an input, and onnxruntime's scores for it."""
    shape = networks.usual_shape(name)
    # OpenCV 4.6 reads no newer Clip.
    model = networks.ARCHITECTURES[name](networks.Builder(opset=10 if name in FLOAT else 17), shape)
    for weight in model.graph.initializer:
        values = numpy_helper.to_array(weight)
        weight.raw_data = np.resize(values.ravel()[:PERIOD], values.shape).tobytes()
    image = networks.noise(shape)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(folder / f"{name}.tar.gz", "w:gz") as archive:
        path = Path(scratch, f"{name}.onnx")
        onnx.save(model, path)
        image.tofile(path.with_suffix(".input"))
        engines.onnxruntime(str(path), 1)(image).tofile(path.with_suffix(".scores"))
        archive.add(scratch, ".")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for each in [*FLOAT, "vit"]:
        pack(each, Path(sys.argv[1]))
