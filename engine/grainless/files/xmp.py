"""XMP: keeping what describes the photo, renewing what describes the file, and adding our record."""

import re
from collections.abc import Callable
from xml.dom import XML_NAMESPACE, XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError

import grainless
from grainless.files import harmless
from grainless.files.placement import Placement
from grainless.files.xmp_positions import Fields, children, move_positions

Property = minidom.Element | minidom.Attr

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TIFF = "http://ns.adobe.com/tiff/1.0/"
_EXIF = "http://ns.adobe.com/exif/1.0/"
_GOOGLE = "http://ns.google.com/photos/1.0/"
_OURS = "urn:grainless:xmp:1/"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'

# Thumbnails, our earlier record, and pointers into extended XMP, which is not kept.
_STALE = re.compile(
    r"http://ns\.adobe\.com/(xap/1\.0/Thumbnails|xmp/note/|tiff/1\.0/BitsPerSample)"
    rf"|{_GOOGLE}(image|depthmap)/|{_OURS}"
)
_OF_GAIN_MAP = re.compile(r"http://ns\.adobe\.com/hdr-gain-map/|http://ns\.apple\.com/HDRGainMap/")
_OF_VIDEO = re.compile(rf"{_GOOGLE}camera/(Motion|MicroVideo)|http://ns\.google\.com/photos/dd/")


class Xmp:
    """A packet, which the methods change. Raises `ValueError` for one that cannot be read."""

    def __init__(self, packet: bytes | None = None) -> None:
        try:
            self._document = minidom.parseString(packet.strip(b"\0 \t\r\n") if packet else _EMPTY)
            self._root = self._document.getElementsByTagNameNS(_RDF, "RDF")[0]
        except (ExpatError, LookupError) as error:
            raise ValueError("not XMP") from error

    def renew(self, placement: Placement, dpi: tuple[float, float] | None) -> None:
        self._remove(lambda node: _STALE.match(_name(node)))
        if placement.is_changed:
            move_positions(self._root, placement)
            self._remove(lambda node: _name(node) in (f"{_EXIF}SubjectArea", f"{_EXIF}SubjectLocation"))
        width, height = placement.size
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
        for description in children(self._root):
            fields = Fields(description)
            nodes: list[Property] = [*description.attributes.values(), *children(description)]
            for node in nodes:
                if _name(node) in renewed:
                    fields.put(node.localName or "", renewed[_name(node)])

    def point_to(self, gain_map_bytes: int, has_appended_data: bool) -> None:
        """Name only what still follows the picture in the file."""
        if not gain_map_bytes:
            self._remove(lambda node: _OF_GAIN_MAP.match(_name(node)))
        if not has_appended_data:
            self._remove(lambda node: _OF_VIDEO.match(_name(node)))
        if not (gain_map_bytes or has_appended_data):
            self._remove(lambda node: _name(node).startswith(f"{_GOOGLE}container/"))
        for directory in self._root.getElementsByTagNameNS(f"{_GOOGLE}container/", "Directory"):
            for entry in directory.getElementsByTagNameNS(_RDF, "li"):
                item = Fields(next(iter(entry.getElementsByTagNameNS("*", "Item")), entry))
                if item.text("Semantic") == "Primary":
                    item.put("Length", 0)
                elif item.text("Semantic") == "GainMap" and gain_map_bytes:
                    item.put("Length", gain_map_bytes)
                elif not has_appended_data and entry.parentNode:
                    entry.parentNode.removeChild(entry)

    def remove_location(self) -> None:
        def may_tell(node: Property) -> bool:
            if node.namespaceURI in (_RDF, XML_NAMESPACE):
                return _name(node) == f"{_RDF}about"
            if isinstance(node, minidom.Attr) and node.localName in harmless.XMP_CAPTIONS:
                return not harmless.is_plain_caption(node.value)
            return re.fullmatch(harmless.XMP_NAMES, _name(node)) is None

        self._remove(may_tell)
        for caption in self._root.getElementsByTagName("*"):
            if caption.localName in harmless.XMP_CAPTIONS:
                for part in caption.getElementsByTagNameNS(_RDF, "li") or [caption]:
                    text = "".join(node.nodeValue or "" for node in part.childNodes)
                    if not harmless.is_plain_caption(text) and part.parentNode:
                        part.parentNode.removeChild(part)
        self._rebuild()

    def add_record(self, description: str, digest: str) -> None:
        earlier = self._root.getElementsByTagNameNS(_RDF, "Description")
        ours = self._document.createElement("rdf:Description")
        ours.setAttribute("xmlns:rdf", _RDF)
        ours.setAttribute("xmlns:grainless", _OURS)
        ours.setAttribute("rdf:about", earlier[0].getAttributeNS(_RDF, "about") if earlier else "")
        ours.setAttribute("grainless:Software", f"Grainless {grainless.__version__}")
        ours.setAttribute("grainless:Settings", "".join(filter(str.isprintable, description)))
        if digest:
            ours.setAttribute("grainless:SourceSHA256", digest)
        self._root.appendChild(ours)

    def to_bytes(self) -> bytes:
        assert self._document.documentElement
        body = self._document.documentElement.toxml()
        return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()

    def _remove(self, unwanted: Callable[[Property], object]) -> None:
        for element in self._root.getElementsByTagName("*"):
            if unwanted(element) and element.parentNode:
                element.parentNode.removeChild(element)
            for attribute in list(element.attributes.values()):
                if not _is_declaration(attribute) and unwanted(attribute):
                    element.removeAttributeNode(attribute)

    def _rebuild(self) -> None:
        """From the properties alone: no comments, no unused namespaces, and nothing from around them."""
        blank = Xmp()
        for original in children(self._root):
            description = blank._document.importNode(original, True)
            for element in (description, *description.getElementsByTagName("*")):
                for node in list(element.childNodes):
                    if not isinstance(node, minidom.Element | minidom.Text):
                        element.removeChild(node)
                for attribute in list(filter(_is_declaration, element.attributes.values())):
                    element.removeAttributeNode(attribute)
                for used in (element, *element.attributes.values()):
                    if used.namespaceURI and used.namespaceURI != XML_NAMESPACE:
                        declaration = f"xmlns:{used.prefix}" if used.prefix else "xmlns"
                        holder = description if used.prefix else element
                        holder.setAttributeNS(XMLNS_NAMESPACE, declaration, used.namespaceURI)
            blank._root.appendChild(description)
        self._document, self._root = blank._document, blank._root


def _name(node: Property) -> str:
    return f"{node.namespaceURI}{node.localName}"


def _is_declaration(attribute: minidom.Attr) -> bool:
    return attribute.namespaceURI == XMLNS_NAMESPACE
