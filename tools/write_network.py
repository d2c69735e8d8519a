"""Writes a well-known network to an ONNX file. tools/requirements-dnn.txt lists what this needs."""

import argparse

import onnx
from networks import SEEDED, seeded
from networks.pretrained import PRETRAINED, pretrained


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = f"with its published weights: {', '.join(PRETRAINED)}; with random ones: {', '.join(SEEDED)}"
    parser.add_argument("name", choices=[*PRETRAINED, *SEEDED], metavar="NAME", help=names)
    parser.add_argument("file", metavar="FILE.onnx")
    options = parser.parse_args()
    onnx.save(pretrained(options.name) if options.name in PRETRAINED else seeded(options.name), options.file)


if __name__ == "__main__":
    main()
