"""The command line. What it prints, `nnship logs` shows."""

import argparse
import sys
from pathlib import Path

from PIL import Image, ImageOps

from detector import sources
from detector.model import Detector


def main():
    parser = argparse.ArgumentParser(prog="detector")
    parser.add_argument("--model", default="models/detector.tflite")
    parser.add_argument("--labels", type=Path, help="one class name a line")
    parser.add_argument("--min-score", type=float, default=0.5)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--folder", type=Path, help="watch this folder for pictures")
    source.add_argument("--camera", help="a command that prints a stream of JPEG pictures")
    source.add_argument("--self-test", action="store_true")
    options = parser.parse_args()
    labels = options.labels.read_text("utf-8-sig").splitlines() if options.labels else []
    detector = Detector(options.model, labels, options.min_score)

    if options.self_test:
        found = detector.detect(Image.new("RGB", (320, 240), "grey"))
        return f"it sees {found[0]} in a blank picture" if found else 0
    print(f"watching {options.folder or 'the camera'}")
    for name, file in sources.folder(options.folder) if options.folder else sources.camera(options.camera):
        try:
            with Image.open(file) as opened:
                picture = ImageOps.exif_transpose(opened).convert("RGB")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            print(f"{name}: skipped, since {error}")
            continue
        found = detector.detect(picture)
        if found or options.folder:
            print(f"{name}: {'; '.join(map(str, found)) or 'nothing'}")
    return "the camera has stopped"  # systemd then starts us again


sys.exit(main())
