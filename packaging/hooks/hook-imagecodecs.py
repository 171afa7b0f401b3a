"""The codecs that TIFF and DNG files use. imagecodecs loads each by name, and has some forty more."""

_SHARED = ("imcd", "shared", "shared_cython")
_CODECS = (
    "ccitt",
    "deflate",
    "jpeg2k",
    "jpeg8",
    "jpegxl",
    "lerc",
    "ljpeg",
    "lzma",
    "png",
    "webp",
    "zlib",
    "zstd",
)

hiddenimports = [f"imagecodecs._{name}" for name in (*_SHARED, *_CODECS)]
