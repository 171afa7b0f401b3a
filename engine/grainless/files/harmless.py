"""What is known to say nothing of where a photo was taken. Leaving out the location keeps this alone."""

import re

EXIF_MAIN = {
    *(269, 270, 271, 272, 274, 282, 283, 285, 296, 297, 305, 306, 315, 318, 319, 531, 33432),
    *(18246, 18249, 40091, 40093, 40094, 40095),  # Windows' rating, title, author, keywords and subject
}
EXIF_DETAILS = {
    *(33434, 33437, 34850, 34855, *range(34864, 34870), 36864, 36867, 36868, 36880, 36881, 36882),
    *(37121, *range(37377, 37387), 37396, 37520, 37521, 37522, *range(40960, 40964)),
    *(41486, 41487, 41488, 41492, 41493, 41495, 41728, 41729, *range(41985, 41995), 41996),
    *(*range(42032, 42038), 42080, 42240),
}
"""Exposure, lens, times and sizes. Not the MakerNote or the comment, which cameras fill as they please."""
EXIF_INTEROPERABILITY = {1, 2}
EXIF_CAPTIONS = (269, 270, 285, 40091, 40094, 40095)

IPTC = {
    *((1, 0), (1, 90)),
    *((2, number) for number in (0, 5, 10, 25, 55, 60, 62, 63, 65, 70, 80, 85, 105, 110, 115, 116, 120, 122)),
}
"""The character set, titles, keywords, dates, authors, rights and the caption."""
PHOTOSHOP_RESOURCES = {1005, 1006, 1025, 1032, 1034, 1035, 1045, *range(2000, 3000)}
"""The resolution, channel names, guides, the copyright flag and URL, and paths."""
PNG_KEYWORDS = {b"Title", b"Author", b"Description", b"Copyright", b"Creation Time", b"Software"}
IMAGEJ_KEYS = {
    *("ImageJ", "images", "channels", "slices", "frames", "hyperstack", "mode", "loop", "min", "max"),
    *("unit", "yunit", "zunit", "tunit", "vunit", "spacing", "finterval", "fps", "cf"),
    *("c0", "c1", "c2", "c3", "c4", "xorigin", "yorigin", "zorigin"),
}
OME_ELEMENTS = {
    *("OME", "Image", "AcquisitionDate", "Pixels", "Channel", "TiffData", "UUID", "Plane", "BinaryOnly"),
    *("Instrument", "InstrumentRef", "Microscope", "Objective", "ObjectiveSettings", "Detector"),
    *("DetectorSettings", "LightPath", "ROI", "ROIRef", "Union", "Rectangle", "Ellipse", "Point", "Line"),
    *("Polyline", "Polygon", "Transform"),
}
GDAL_ROLES = {"scale", "offset", "unittype", "description", "colorinterp"}

_XMP = {
    "purl.org/dc/elements/1.1/": "title|description|subject|creator|contributor|publisher|rights|date|format",
    "ns.adobe.com/xap/1.0/": "Rating|Label|CreatorTool|(Create|Modify|Metadata)Date",
    "ns.adobe.com/xap/1.0/rights/": "Marked|Owner|UsageTerms|WebStatement|Certificate",
    "ns.adobe.com/xap/1.0/mm/": "(Original)?DocumentID|InstanceID",
    "ns.adobe.com/photoshop/1.0/": "Headline|Credit|Source|AuthorsPosition|CaptionWriter|DateCreated",
    "ns.adobe.com/lightroom/1.0/": "hierarchicalSubject",
    "ns.adobe.com/tiff/1.0/": "Make|Model|Orientation|Image(Width|Length)|[XY]Resolution|ResolutionUnit",
    "ns.adobe.com/exif/1.0/": (
        r"Exposure\w+|FNumber|ISOSpeedRatings|\w*(Aperture|ShutterSpeed|Brightness)Value|Focal\w+|Flash|Fired"
        r"|MeteringMode|WhiteBalance|ColorSpace|DateTime(Original|Digitized)|Pixel[XY]Dimension"
    ),
    "ns.adobe.com/exif/1.0/aux/": r"Lens\w*|SerialNumber|Firmware",
    "cipa.jp/exif/1.0/": r"Lens\w+|BodySerialNumber|PhotographicSensitivity",
    "iptc.org/std/Iptc4xmpCore/1.0/xmlns/": r"\w+Accessibility|CreatorContactInfo|Ci(Email|Url)Work",
    "iptc.org/std/Iptc4xmpExt/2008-02-29/": (
        r"PersonInImage|DigitalSourceType|ImageRegion|RegionBoundary|rb\w+"
    ),
    "creativecommons.org/ns#": "license|attribution(Name|URL)",
    "ns.useplus.org/ldf/xmp/1.0/": "DataMining|Licensor(Name|URL)?|CopyrightOwner(Name)?|ImageCreator(Name)?",
    "ns.google.com/photos/1.0/panorama/": r"ProjectionType|UsePanoramaViewer|\w+Pixels|InitialView\w+",
    "www.metadataworkinggroup.com/schemas/regions/": "Regions|AppliedToDimensions|RegionList|Area|Type|Name",
    "ns.adobe.com/xmp/sType/Area#": "[xywhd]|unit",
    "ns.adobe.com/xap/1.0/sType/Dimensions#": "[wh]|unit",
    "ns.microsoft.com/photo/1.2/": "RegionInfo",
    "ns.microsoft.com/photo/1.2/t/RegionInfo#": "Regions",
    "ns.microsoft.com/photo/1.2/t/Region#": "Rectangle|PersonDisplayName",
    "ns.google.com/photos/1.0/container/": "Directory|Item",
    "ns.google.com/photos/1.0/container/item/": "Semantic|Mime|Length|Padding",
    "ns.adobe.com/hdr-gain-map/1.0/": r"Version|Gamma|(GainMap|Offset|HDRCapacity|BaseRendition)\w+",
    "ns.apple.com/HDRGainMap/1.0/": "HDRGainMap(Version|Headroom)",
    "ns.apple.com/pixeldatainfo/1.0/": "AuxiliaryImageType|(Native|Stored)Format",
    "ns.adobe.com/camera-raw-settings/1.0/": r"\w+",  # sliders, crops and masks
}
XMP_NAMES = "|".join(f"http://{re.escape(space)}(?:{names})" for space, names in _XMP.items())
"""The pattern of a property's namespace followed by its name. Compiling it here would slow every start."""
XMP_CAPTIONS = ("title", "description", "subject", "hierarchicalSubject")

_DATA = re.compile(r"\d\.\d{4}|\d ?° ?\d|\bGPS|\bgeo:|\w=\S|[{<]")


def is_plain_caption(text: str | bytes) -> bool:
    """Whether it reads as a person's words, and not as coordinates or a program's data."""
    if isinstance(text, bytes):
        text = (
            text.replace(b"\0", b"").replace(b"\xc2\xb0", b"\xb0").decode("latin-1")
        )  # UTF-16 and UTF-8 too
    return _DATA.search(text) is None
