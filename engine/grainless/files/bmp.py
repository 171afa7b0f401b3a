"""BMP files, which are only read."""

import io

import numpy as np
from PIL import BmpImagePlugin

from grainless.core.settings import check_size
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Photo


def read_bmp(data: bytes, enlargement: int) -> Photo:
    image = BmpImagePlugin.BmpImageFile(io.BytesIO(data))  # `Image.open` has a lower pixel limit
    check_size(image.width * image.height, enlargement)
    mode = {"1": "L", "L": "L", "RGBA": "RGBA"}.get(image.mode, "RGB")
    across, down = (round(dpi, 1) for dpi in image.info.get("dpi", (0, 0)))
    metadata = Metadata(dpi=(across, down) if across and down else None)
    return Photo((make_page(np.atleast_3d(np.array(image.convert(mode))), 8, metadata),), "bmp")
