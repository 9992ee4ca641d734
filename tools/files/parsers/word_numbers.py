"""Working out a Word document's clause numbers, which the file does not hold.

The library counts only what is numbered by hand, not by a style, and gives clause 4.1 as "1)".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

LEVELS = 9
DEEPEST_STYLE = 10
HIGHEST_ROMAN = 4000


class Level(NamedTuple):
    start: int
    style: str  # As Word names it, such as lowerLetter.
    pattern: str  # Such as "%1.%2".


class ClauseNumbers:
    def __init__(self, definitions: Sequence[Any]) -> None:
        """`definitions` are the XML of the document's numbering and styles."""
        self._styles = _by_id(definitions, "style", "styleId")
        self._lists = _by_id(definitions, "num", "numId")
        self._schemes = _by_id(definitions, "abstractNum", "abstractNumId")
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)  # By scheme, which lists share, and level.
        self._begun: set[tuple[str, int]] = set()  # Each list and level that has had a paragraph.

    def write_into(self, root: Any) -> None:
        """Put each paragraph's number in front of its text, in place of the mark that it is numbered."""
        for paragraph in list(root.iter("{*}p")):
            label = self._label(paragraph)
            for mark in paragraph.findall("{*}pPr/{*}numPr"):
                mark.getparent().remove(mark)
            if label:
                namespace = paragraph.tag.removesuffix("p")
                run = paragraph.makeelement(f"{namespace}r", nsmap=paragraph.nsmap)
                run.append(paragraph.makeelement(f"{namespace}t", nsmap=paragraph.nsmap))
                run[0].text = f"{label} "
                paragraph.insert(1, run)

    def _label(self, paragraph: Any) -> str:
        """Count a paragraph, and return its number."""
        list_id = self._inherited(paragraph, "numId")
        is_removed = any(
            paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{change}") is not None for change in ("del", "moveFrom")
        )
        if list_id not in self._lists or is_removed:
            return ""
        depth = min(_number(self._inherited(paragraph, "ilvl"), 0), LEVELS - 1)
        level = self._level(list_id, depth)
        if level.style == "bullet":
            return "•"
        counts = self._counts[_value(self._lists[list_id], "abstractNumId")]
        restart = _value(_of_level(self._lists[list_id], "lvlOverride", depth), "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = _number(restart, 1)
        else:
            counts[depth] = counts.get(depth, level.start - 1) + 1
        self._begun.add((list_id, depth))
        for deeper in range(depth + 1, LEVELS):
            counts.pop(deeper, None)

        def written(place: re.Match[str]) -> str:
            other_depth = int(place[1]) - 1
            other = self._level(list_id, other_depth)
            return _in_style(counts.setdefault(other_depth, other.start), other.style)

        return re.sub(r"%([1-9])", written, level.pattern)

    def _inherited(self, paragraph: Any, name: str) -> str:
        """A value of the paragraph's own numbering, or else of its style's."""
        holder = paragraph
        style_id = _value(paragraph, "pPr/{*}pStyle")
        for _step in range(DEEPEST_STYLE):
            value = _value(holder, f"pPr/{{*}}numPr/{{*}}{name}")
            if value or style_id not in self._styles:
                return value
            holder = self._styles[style_id]
            style_id = _value(holder, "basedOn")
        return ""

    def _level(self, list_id: str, depth: int) -> Level:
        own_list = self._lists[list_id]
        definition = _of_level(_of_level(own_list, "lvlOverride", depth), "lvl", depth)
        if definition is None:
            definition = _of_level(self._scheme(own_list), "lvl", depth)
        return Level(
            _number(_value(definition, "start"), 1), _value(definition, "numFmt"), _value(definition, "lvlText")
        )

    def _scheme(self, own_list: Any) -> Any:
        """A list's scheme, which may only name a list style whose scheme it shares."""
        scheme = self._schemes.get(_value(own_list, "abstractNumId"))
        link = _value(scheme, "numStyleLink")
        if not link:
            return scheme
        return next((other for other in self._schemes.values() if _value(other, "styleLink") == link), None)


def _attribute(element: Any, name: str) -> str:
    namespace = element.tag.rpartition("}")[0]
    return str(element.get(f"{namespace}}}{name}", ""))


def _value(element: Any, path: str) -> str:
    child = None if element is None else element.find(f"{{*}}{path}")
    return "" if child is None else _attribute(child, "val")


def _by_id(roots: Sequence[Any], tag: str, attribute: str) -> dict[str, Any]:
    return {_attribute(element, attribute): element for root in roots for element in root.findall(f"{{*}}{tag}")}


def _of_level(element: Any, tag: str, depth: int) -> Any:
    children = [] if element is None else element.findall(f"{{*}}{tag}")
    return next((child for child in children if _attribute(child, "ilvl") == str(depth)), None)


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default


def _in_style(count: int, style: str) -> str:
    from docx2python import numbering_formats

    writers = {
        "lowerLetter": numbering_formats.lower_letter,
        "upperLetter": numbering_formats.upper_letter,
        "lowerRoman": numbering_formats.lower_roman,
        "upperRoman": numbering_formats.upper_roman,
    }
    if style == "none":
        return ""
    if style in writers and 0 < count < HIGHEST_ROMAN:
        return writers[style](count)
    return f"{count:02}" if style == "decimalZero" else str(count)
