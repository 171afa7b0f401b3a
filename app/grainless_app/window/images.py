"""Arrays to Qt's images and back. Any thread may call these."""

import numpy as np
from PySide6.QtGui import QImage

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.files.photo import Metadata, Page, Photo


def as_image(pixels: Pixels) -> QImage:
    """A copy of contiguous 8-bit RGB or RGBA, in the format that is quickest to draw."""
    height, width, channels = pixels.shape
    given, quick = (
        (QImage.Format.Format_RGB888, QImage.Format.Format_RGB32)
        if channels == 3
        else (QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32)
    )
    return QImage(pixels.data, width, height, width * channels, given).convertToFormat(quick)


def as_photo(image: QImage) -> Photo:
    converted = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(converted.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    pixels = pixels[..., : 3 if pixels[..., 3].min() == 255 else 4].copy()
    icc = bytes(image.colorSpace().iccProfile().data()) if not image.isGrayscale() else b""
    return Photo((Page(Picture.from_array(pixels), 8, Metadata(icc=icc or None)),), "png")
