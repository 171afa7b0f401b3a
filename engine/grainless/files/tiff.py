"""Reading TIFF files. tifffile decodes them; this says which samples and pages are what."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyvips
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels, white_of
from grainless.core.settings import check_size
from grainless.files import tiff_tags as tags
from grainless.files.directories import Directory, Reader
from grainless.files.exif import exif_of_page
from grainless.files.geotiff import no_data_value
from grainless.files.no_data import hide_no_data
from grainless.files.pages import make_page, straight_alpha
from grainless.files.photo import Layout, Metadata, Page, Photo
from grainless.files.photoshop import parse_resources
from grainless.files.stacks import DESCRIPTION, stack_kind
from grainless.files.vips import image_of, pixels_of, upright

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # or its remarks on odd tags reach stderr

_REDUCED, _MASK = 1, 4  # bits of the subfile type
_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK)
_COLOUR_COUNTS: dict[int, int] = {
    **dict.fromkeys((*_GREYS, PHOTOMETRIC.PALETTE, PHOTOMETRIC.LOGL, PHOTOMETRIC.CFA), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.LOGLUV), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_LEFT_TO_LIBVIPS = (COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN, COMPRESSION.SGILOG, COMPRESSION.SGILOG24)
_UNREAD_TAGS = {
    tags.LAYERS: "the Photoshop layers",
    33629: "MetaMorph's axes and calibration",
    34412: "Zeiss's axes and calibration",
}


@dataclass
class _Image:
    """One directory's pixels, not yet decoded."""

    page: TiffPage
    directory: Directory
    companions: list["_Image"] = field(default_factory=list)


def metadata_of(directory: Directory, reader: Reader | None) -> Metadata:
    exif = exif_of_page(directory, reader)
    iptc, resources = parse_resources(directory.data(tags.PHOTOSHOP))
    iptc = parse_resources(directory.data(tags.IPTC))[0] or iptc
    return Metadata(
        directory.data(tags.ICC), exif, directory.data(tags.XMP), iptc, exif.dpi, resources=resources
    )


def read_tiff(data: bytes, enlargement: int) -> Photo:
    reader = Reader(data)
    with tifffile.TiffFile(io.BytesIO(data), is_lsm=False, is_ndpi=False, is_scanimage=False) as file:
        images = _images(file, reader)
        first = images[0]
        planes = _planes_in_one_directory(file, first) if len(images) == 1 else 1
        check_size(planes * sum(_pixel_count(image.page) for image in images), enlargement)
        if reader.is_cut_short and planes == 1:
            raise EOFError
        keeps_values = stack_kind(first.directory) == "ImageJ"
        pages = []
        for image in images:
            metadata = metadata_of(image.directory, reader if image is first else None)
            own = list(_pages(image, _decode(image.page, data, planes), metadata, keeps_values))
            companions = tuple(_companion(each, data, metadata) for each in image.companions)
            own[0] = replace(own[0], layout=replace(own[0].layout, companions=companions))
            pages += own
    unread = tuple(name for tag, name in _UNREAD_TAGS.items() if tag in first.directory.fields)
    return Photo(tuple(pages), "tiff", unread=unread)


def _images(file: tifffile.TiffFile, reader: Reader) -> list[_Image]:
    """Thumbnails and smaller copies are left out. Masks and infrared go with the page before them."""
    found = []
    for page, directory in zip(file.pages, reader.chain(), strict=False):
        found.append(_Image(page.aspage(), directory))
        for child in page.aspage().pages or ():
            found.append(_Image(child.aspage(), reader.at(child.offset)))
    largest = max(image.page.imagewidth for image in found)
    images: list[_Image] = []
    for image in found:
        kind = image.page.subfiletype & (_REDUCED | _MASK)
        if kind & _REDUCED and image.page.imagewidth < largest:
            continue
        if kind and images and image.page.subfiletype != images[-1].page.subfiletype:
            images[-1].companions.append(image)
        else:
            images.append(image)
    if isinstance(images[0].page.treeindex, tuple) and len(images[0].page.treeindex) > 1:
        images[0].directory = found[0].directory  # the thumbnail above it holds the photo's tags
    return images


def _pixel_count(page: TiffPage) -> int:
    channels = page.samplesperpixel if page.photometric in _GREYS and page.samplesperpixel > 2 else 1
    return int(page.imagewidth * page.imagelength * page.imagedepth * channels)


def _planes_in_one_directory(file: tifffile.TiffFile, image: _Image) -> int:
    """ImageJ and MetaMorph may describe the first plane alone, and let the others follow it."""
    kind = stack_kind(image.directory)
    if kind == "ImageJ" and image.page.samplesperpixel in (1, 3):
        count = re.search(rb"\nimages=(\d+)", image.directory.data(DESCRIPTION) or b"")
        return (
            max(1, int(count[1])) if count and image.page.is_final and not image.page.planarconfig - 1 else 1
        )
    if (kind == "shape" or file.is_stk) and file.series[0].is_truncated:
        return int(file.series[0].size // image.page.size)
    return 1


def _decode(page: TiffPage, data: bytes, planes: int = 1) -> Pixels:
    """Planes × rows × columns × samples."""
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.JPEG_LOSSY)
    if page.compression in _LEFT_TO_LIBVIPS or (page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg):
        options = {"page": page.treeindex[0], "access": "sequential", "fail_on": "error", "unlimited": True}
        return pixels_of(pyvips.Image.tiffload_buffer(data, **options))[None]
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise GrainlessError(f"Its compression, {name}, is not supported. Save it again with LZW or Deflate.")
    if page.dtype is None or page.dtype.kind == "c" or page.dtype.name in ("int64", "uint64"):
        raise GrainlessError(
            f"Its kind of {page.bitspersample}-bit sample is not supported. Convert it to 16 bits or float."
        )
    if planes > 1:
        stored = page.dtype.newbyteorder(page.parent.byteorder)
        values = np.frombuffer(data, stored, planes * page.size, page.dataoffsets[0]).astype(page.dtype)
    elif (
        any(
            start + size > len(data)
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=False)
        )
        and not page.is_contiguous
    ):
        raise EOFError
    else:
        values = page.asarray()
    separate, _, height, width, interleaved = page.shaped
    values = values.reshape(separate, -1, height, width, interleaved).transpose(1, 2, 3, 0, 4)
    dtype = {"bool": "uint8", "float16": "float32"}.get(values.dtype.name, values.dtype.name)
    return np.ascontiguousarray(values, dtype).reshape(-1, height, width, separate * interleaved)


def _pages(image: _Image, planes: Pixels, metadata: Metadata, keeps_values: bool) -> Iterator[Page]:
    """With `keeps_values`, a palette or an inverted scale is only how the measurements are shown."""
    page = image.page
    count = _COLOUR_COUNTS.get(page.photometric, 0)
    if not 0 < count <= planes.shape[3]:
        name = getattr(page.photometric, "name", page.photometric)
        raise GrainlessError(f"Its kind of colour, {name}, is not supported. Convert it to grey or RGB.")
    alpha = _alpha_sample(page, planes.shape[3], metadata)
    extras = [sample for sample in range(count, planes.shape[3]) if sample != alpha]
    # Few programs read separate planes of colour, so they stay only where a description counts on them.
    needs_planes = count == 1 or stack_kind(image.directory) is not None
    layout = Layout(page.subfiletype & ~_REDUCED, needs_planes and page.planarconfig == PLANARCONFIG.SEPARATE)
    if alpha is not None:
        layout = replace(layout, alpha_place=alpha - count)
    if keeps_values and page.photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        layout = replace(layout, photometric=page.photometric, colour_map=page.colormap)
    orientation = metadata.exif.orientation if metadata.exif else 1
    for plane in planes:
        plane = upright(plane, orientation)
        pixels = plane[..., [*range(count), alpha] if alpha else slice(count)] if extras else plane
        if alpha is not None and page.extrasamples[alpha - count :][:1] == (EXTRASAMPLE.ASSOCALPHA,):
            pixels = straight_alpha(pixels)
        if extras and page.photometric != PHOTOMETRIC.MINISBLACK:
            yield _page(image, pixels, metadata, replace(layout, extra_samples=plane[..., extras]))
            continue
        yield _page(image, pixels, metadata, layout)
        for sample in extras:  # the channels of a microscope, or the bands of a satellite
            yield _page(image, plane[..., [sample]], metadata, Layout(is_further_channel=True))


def _alpha_sample(page: TiffPage, samples: int, metadata: Metadata) -> int | None:
    count = _COLOUR_COUNTS[page.photometric]
    if not page.extrasamples and samples == count + 1:
        # Programs often forget to label alpha. From a scanner, the sample is infrared.
        return None if metadata.exif and metadata.exif.is_from_camera else count
    kinds = page.extrasamples[: samples - count]
    return next((count + n for n, kind in enumerate(kinds) if kind != EXTRASAMPLE.UNSPECIFIED), None)


def _page(image: _Image, pixels: Pixels, metadata: Metadata, layout: Layout) -> Page:
    page, count = image.page, _COLOUR_COUNTS[image.page.photometric]
    bits, declared = int(np.max(page.bitspersample)), None
    is_packed = pixels.dtype.kind == "u" and bits < 8 * pixels.itemsize
    if isinstance(page.bitspersample, tuple):  # such as 5, 6 and 5, which arrive scaled up
        bits = 8
    elif page.photometric == PHOTOMETRIC.PALETTE and layout.photometric is None:
        assert page.colormap is not None
        pixels, bits = _from_palette(pixels, page.colormap), 8
    elif page.photometric == PHOTOMETRIC.CIELAB:
        pixels, metadata = _from_lab(pixels), replace(metadata, icc=None)
        bits = 8 * pixels.itemsize
    else:
        if page.photometric == PHOTOMETRIC.MINISWHITE and layout.photometric is None:
            pixels = np.concatenate([_inverted(pixels[..., :1], bits), pixels[..., 1:]], 2)
        if bits in (1, 2, 4) and page.samplesperpixel == 1:
            pixels = pixels * np.uint8(255 // (2**bits - 1))
        else:
            declared = (0.0, 2.0**bits - 1) if is_packed else _declared_range(image.directory)
            bits = 8 * pixels.itemsize
        if (mark := no_data_value(image.directory)) is not None and bits >= 8:
            pixels, no_data = hide_no_data(pixels, pixels.shape[2] > count, mark)
            layout = replace(layout, no_data=no_data)
    is_cmyk = page.photometric == PHOTOMETRIC.SEPARATED
    made = make_page(
        np.ascontiguousarray(pixels), bits, metadata, declared=declared, is_cmyk=is_cmyk, turned=True
    )
    return replace(made, layout=layout)


def _companion(image: _Image, data: bytes, of: Metadata) -> Page:
    """It is turned as its page is, whatever its own tags say."""
    plane = upright(_decode(image.page, data)[0], of.exif.orientation if of.exif else 1)
    is_mask = image.page.photometric == PHOTOMETRIC.MASK
    layout = Layout(image.page.subfiletype, photometric=PHOTOMETRIC.MASK if is_mask else None)
    return _page(image, plane, Metadata(), layout)


def _declared_range(directory: Directory) -> tuple[float, float] | None:
    for least, most in ((tags.SIGNED_LEAST, tags.SIGNED_MOST), (tags.LEAST, tags.MOST)):
        if most in directory.fields:
            return min(directory.numbers(least), default=0), max(directory.numbers(most))
    return None


def _inverted(greys: Pixels, bits: int) -> Pixels:
    white = {"f": max(1, greys.max()), "i": -1}.get(greys.dtype.kind, 2**bits - 1)
    inverted: Pixels = greys.dtype.type(white) - greys
    return inverted


def _from_palette(indices: Pixels, palette: Pixels) -> Pixels:
    table = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8).T
    if (table == table[:, :1]).all():
        table = table[:, :1]
    return np.concatenate([table[indices[..., 0]], indices[..., 1:].astype(np.uint8)], 2)


def _from_lab(stored: Pixels) -> Pixels:
    """8- or 16-bit sRGB, from L, a signed a and b, and any alpha. Floats hold L, a and b as they are."""
    if stored.dtype.kind == "i":  # L is unsigned, whatever the file says
        stored = stored.view(f"u{stored.itemsize}")
    white, lab = white_of(stored.dtype), stored[..., :3].astype(np.float32)
    if stored.dtype.kind != "f":
        lab[..., 0] *= 100 / white
        lab[..., 1:] = stored[..., 1:3].view(f"i{stored.itemsize}") / 256 ** (stored.itemsize - 1)
    colours = pixels_of(image_of(lab, "lab").colourspace("srgb" if stored.itemsize == 1 else "rgb16"))
    alpha = stored[..., 3:] * (white_of(colours.dtype) / white)
    return np.dstack([colours, alpha.astype(colours.dtype)])
