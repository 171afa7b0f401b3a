"""GIF files, which are only read."""

import io

import numpy as np
from PIL import GifImagePlugin

from grainless.core.settings import check_size
from grainless.files.pages import make_page
from grainless.files.photo import Metadata, Photo


def read_gif(data: bytes, enlargement: int) -> Photo:
    image = GifImagePlugin.GifImageFile(io.BytesIO(data))  # `Image.open` has a lower pixel limit
    check_size(image.width * image.height, enlargement)
    mode = "RGBA" if "transparency" in image.info else "L" if image.mode == "L" else "RGB"
    metadata = Metadata(comment=image.info.get("comment"))
    page = make_page(np.atleast_3d(np.array(image.convert(mode))), 8, metadata)
    return Photo((page,), "gif", unread=("the animation",) if image.is_animated else ())
