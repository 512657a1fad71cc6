"""PP-OCRv6, from rapidocr's wheel: the characters in a picture. It always runs on the CPU."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from editgauge.backends.backbones.hub import Weights
from editgauge.backends.backbones.precision import without_subnormals
from editgauge.core.digests import digest_data, digest_file
from editgauge.core.errors import ResourceError
from editgauge.core.types import Floats, Image
from editgauge.images.resize import size_for_area

_MODELS = ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx")
_DETECTION_AREA, _STRIDE = 352 * 352, 32
_LINE_HEIGHT = 48
# Reading takes time by the length of a line, so the tallest are read until this many line heights.
_READ_LENGTH = 24
_MAX_CHARACTERS = 192


class Ocr:
    """The feature `characters`.

    rapidocr's own pipeline is not used: it may download, logs to the terminal, keeps state between
    calls, and turns lines over, which would forgive some mirrored ones.
    """

    def __init__(self, weights: Weights, device: str) -> None:
        # onnxruntime reports to its maker unless this is set before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from rapidocr.ch_ppocr_det.utils import DBPostProcess
        from rapidocr.utils.process_img import get_rotate_crop_image

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._detector, self._recognizer = (
            onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
            for file in _model_files(weights)
        )
        known = self._recognizer.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._codes = np.array([0, *(ord(character[0]) for character in known), ord(" ")])
        # Lower than its defaults, since a bent line fills little of its box.
        self._boxes = DBPostProcess(
            thresh=0.15, box_thresh=0.25, unclip_ratio=1.6, use_dilation=True
        )
        self._straighten = get_rotate_crop_image

    def characters(self, images: Sequence[Image]) -> Floats:
        """Return a row for each character in reading order, and then rows of zeros.

        A row holds its code point, its confidence, its line's number, and that line's four
        corners as x and y in shares of the picture.
        """
        found = np.zeros((len(images), _MAX_CHARACTERS, 11), np.float32)
        for table, image in zip(found, images, strict=True):
            if rows := self._read(np.ascontiguousarray(image[..., ::-1]))[:_MAX_CHARACTERS]:
                table[: len(rows)] = rows
        return found

    def _read(self, bgr: Image) -> list[tuple[float, ...]]:
        height, width = bgr.shape[:2]
        size = size_for_area(height, width, _DETECTION_AREA, _STRIDE)
        boxes, _ = self._boxes(_run(self._detector, bgr, *size), (height, width))
        lines = [
            (box, self._straighten(bgr, box))
            for box in sorted(np.asarray(boxes, np.float32), key=lambda box: box[:, 1].mean())
        ]
        rows: list[tuple[float, ...]] = []
        left = float(_READ_LENGTH)
        for number, (box, line) in sorted(enumerate(lines), key=lambda item: -len(item[1][1])):
            if (length := line.shape[1] / len(line)) > left:
                continue
            left -= length
            columns = max(_LINE_HEIGHT, round(_LINE_HEIGHT * length))
            chances = _run(self._recognizer, line, _LINE_HEIGHT, columns)[0]
            best, corners = chances.argmax(axis=1), (box / (width, height)).ravel()
            # A character is a run of steps with one answer other than the blank, 0.
            starts = np.flatnonzero(np.diff(best, prepend=-1))
            confidences = np.maximum.reduceat(chances.max(axis=1), starts)
            rows += [
                (code, confidence, number, *corners)
                for code, confidence in zip(self._codes[best[starts]], confidences, strict=True)
                if code
            ]
        return sorted(rows, key=lambda row: row[2])


def _run(session: Any, bgr: Image, height: int, width: int) -> Floats:
    method = cv2.INTER_AREA if height < len(bgr) else cv2.INTER_CUBIC
    pixels = cv2.resize(bgr, (width, height), interpolation=method).astype(np.float32) / 127.5 - 1
    inputs = {session.get_inputs()[0].name: pixels.transpose(2, 0, 1)[None]}
    with without_subnormals():
        return np.asarray(session.run(None, inputs)[0])


def _model_files(weights: Weights) -> list[Path]:
    """Return the models, once they are known to be those that the fingerprint names."""
    models = [Path(str(files("rapidocr")), "models", name) for name in _MODELS]
    if digest_data([digest_file(file) for file in models if file.is_file()]) != weights.revision:
        raise ResourceError(
            f"{models[0].parent}: {' and '.join(_MODELS)} are missing or changed. Run "
            "`pip install --force-reinstall --no-deps 'rapidocr==3.10.*'`."
        )
    return models
