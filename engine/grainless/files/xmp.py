"""XMP: keeping what describes the photo, renewing what describes the file, and adding our record."""

import re
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import grainless

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TIFF = "http://ns.adobe.com/tiff/1.0/"
_EXIF = "http://ns.adobe.com/exif/1.0/"
_OURS = "urn:grainless:xmp:1/"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'

# Thumbnails, and pointers to gain maps, depth maps and videos that the new file does not hold.
_STALE = re.compile(
    r"http://ns\.adobe\.com/(xap/1\.0/Thumbnails|hdr-gain-map/|xmp/note/|tiff/1\.0/BitsPerSample)"
    r"|http://ns\.apple\.com/HDRGainMap/"
    r"|http://ns\.google\.com/photos/1\.0/(container/|image/|depthmap/|camera/(Motion|MicroVideo))"
)
_LOCATION = re.compile(
    r"(?i)^gps|location|longt?itude|latitude|altitude|^(city|state|provincestate|country(code|name)?)$"
)


def parse_xmp(packet: bytes | None) -> minidom.Document | None:
    """An empty document for no packet, and None for one that cannot be read."""
    try:
        document = minidom.parseString(packet.strip(b"\0 \t\r\n") if packet else _EMPTY)
    except (ExpatError, ValueError, LookupError):
        return None
    return document if document.getElementsByTagNameNS(_RDF, "RDF") else None


def renewed_xmp(
    document: minidom.Document,
    size: tuple[int, int],
    dpi: tuple[float, float] | None,
    description: str,
    digest: str,
    keep_location: bool,
) -> bytes:
    """The packet for an upright picture of this width and height. It changes `document`."""
    width, height = size
    renewed: dict[str, object] = {
        f"{_TIFF}Orientation": 1,
        f"{_TIFF}ImageWidth": width,
        f"{_TIFF}ImageLength": height,
        f"{_EXIF}PixelXDimension": width,
        f"{_EXIF}PixelYDimension": height,
    }
    if dpi:
        renewed[f"{_TIFF}XResolution"] = f"{round(dpi[0] * 100)}/100"
        renewed[f"{_TIFF}YResolution"] = f"{round(dpi[1] * 100)}/100"
        renewed[f"{_TIFF}ResolutionUnit"] = 2

    def name(node: minidom.Element | minidom.Attr) -> str:
        return f"{node.namespaceURI}{node.localName}"

    def unwanted(node: minidom.Element | minidom.Attr) -> bool:
        is_location = node.prefix != "xmlns" and _LOCATION.search(node.localName or "")
        stale = _STALE.match(name(node)) or node.namespaceURI == _OURS
        return bool(stale or (is_location and not keep_location))

    (root, *_) = document.getElementsByTagNameNS(_RDF, "RDF")
    for element in root.getElementsByTagName("*"):
        if unwanted(element) and element.parentNode:
            element.parentNode.removeChild(element)
        elif name(element) in renewed and element.firstChild:
            element.replaceChild(document.createTextNode(str(renewed[name(element)])), element.firstChild)
        for attribute in list(element.attributes.values()):
            if unwanted(attribute):
                element.removeAttributeNode(attribute)
            elif name(attribute) in renewed:
                attribute.value = str(renewed[name(attribute)])

    earlier = root.getElementsByTagNameNS(_RDF, "Description")
    ours = document.createElement("rdf:Description")
    ours.setAttribute("xmlns:rdf", _RDF)
    ours.setAttribute("xmlns:grainless", _OURS)
    ours.setAttribute("rdf:about", earlier[0].getAttributeNS(_RDF, "about") if earlier else "")
    ours.setAttribute("grainless:Software", f"Grainless {grainless.__version__}")
    ours.setAttribute("grainless:Settings", "".join(filter(str.isprintable, description)))
    if digest:
        ours.setAttribute("grainless:SourceSHA256", digest)
    root.appendChild(ours)
    assert document.documentElement
    body = document.documentElement.toxml()
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()
