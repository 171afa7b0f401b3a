"""A photo at the size of a filmstrip's cell. Call it off the window's thread."""

from contextlib import suppress

from grainless.core.errors import about
from grainless.core.planes import Pixels
from grainless.files.formats import kind_of
from grainless.files.paths import reachable
from grainless_app.state.display import for_display
from grainless_app.state.documents import Document
from grainless_app.state.previews import camera_preview

_SAMPLED = 4  # times the thumbnail's side, which averages noise away


def thumbnail(document: Document, side: int) -> Pixels:
    """8-bit RGB or RGBA."""
    import pyvips

    from grainless.files.opening import open_photo
    from grainless.files.vips import image_of, pixels_of

    photo = document.photo
    if photo is None:
        path = document.path
        assert path
        if embedded := camera_preview(path, side):
            return for_display(embedded, embedded.picture.pixels)
        with about(path), suppress(pyvips.Error):  # opening it in full will give the cause
            if kind_of(path) == "jpeg":  # which decodes many times faster at a small size
                small = pyvips.Image.thumbnail_buffer(
                    reachable(path).read_bytes(), side, output_profile="srgb"
                )
                return pixels_of(small.colourspace("srgb"))
        photo = open_photo(path)
    page = photo.pages[0]
    longest = max(page.picture.height, page.picture.width)
    step = max(1, longest // (_SAMPLED * side))
    pixels = for_display(page, page.picture.pixels[::step, ::step])
    return pixels_of(image_of(pixels).thumbnail_image(side))
