"""Rewriting a Word file's XML as plain runs of text, where anydoc would drop or misread what Word shows."""

from collections.abc import Iterator
from string import ascii_letters
from typing import Any

from wordmover._documents.assembling import raised

# The Symbol font has Greek letters and signs at the codes of other characters.
_SYMBOL_FONT = dict(zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_SYMBOL_FONT |= dict(zip("-\xa3\xa5\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb", "−≤∞→°±≥×•÷≠≈", strict=True))
_FONTS = {"Symbol": _SYMBOL_FONT, "Wingdings": dict(zip("\xfb\xfc\xfd\xfe\xa8o", "✗✓☒☒☐☐", strict=True))}
_PRIVATE_USE = 0xF000  # where Word puts the characters of such fonts
_PAGE_FIELDS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
_LONGEST_STYLE_CHAIN = 20


def attribute(element: Any, name: str = "val") -> str | None:
    """Return an attribute regardless of its namespace, since Strict Open XML uses a different one."""
    if element is None:
        return None
    return next((str(value) for key, value in element.items() if key.rpartition("}")[2] == name), None)


class Styles:
    def __init__(self, root: Any) -> None:
        styles = () if root is None else root.iter("{*}style")
        self._by_id = {attribute(style, "styleId"): style for style in styles}

    def setting(self, run: Any, name: str) -> Any:
        """Return the element that sets a run's property: on the run, its style, or its paragraph style."""
        paragraph = next(run.iterancestors("{*}p"), run)
        holders = (
            run,
            *self._chain(run.find("{*}rPr/{*}rStyle")),
            *self._chain(paragraph.find("{*}pPr/{*}pStyle")),
        )
        settings = (holder.find(f"{{*}}rPr/{{*}}{name}") for holder in holders)
        return next((each for each in settings if each is not None), None)

    def _chain(self, reference: Any) -> Iterator[Any]:
        for _ in range(_LONGEST_STYLE_CHAIN):
            if reference is None or (style := self._by_id.get(attribute(reference))) is None:
                return
            yield style
            reference = style.find("{*}basedOn")


def simplify(part: Any, styles: Styles) -> None:
    """Change a part's XML in place. Tracked changes count as accepted."""
    # Remove duplicate text: a text box's fallback copy, moved text at its old place, and ruby readings.
    for gone in list(part.iter("{*}Fallback", "{*}moveFrom", "{*}rt")):
        gone.clear()
    for ruby in list(part.iter("{*}ruby")):
        _replace(ruby, "".join(each.text or "" for each in ruby.iter("{*}t")))
    # Move the paragraphs of each text box after the paragraph that it is anchored in.
    for box in list(part.iter("{*}txbxContent")):
        anchor = next(box.iterancestors("{*}p"), box)
        for inside in reversed(list(box)):
            anchor.addnext(inside)
    for formula in list(part.iter("{*}oMath")):
        _show_formula(formula)
    for hyphen in list(part.iter("{*}noBreakHyphen")):
        _replace(hyphen, "-")
    for sign in list(part.iter("{*}sym")):
        _replace(sign, _in_font(chr(int(attribute(sign, "char") or "20", 16)), attribute(sign, "font")))
    for field in list(part.iter("{*}ffData")):
        _show_form_field(field)
    for run in list(part.iter(f"{{{part.nsmap.get('w', '*')}}}r")):
        if any(_is_on(styles.setting(run, name)) for name in ("vanish", "strike", "dstrike")):
            run.clear()
            continue
        font = attribute(styles.setting(run, "rFonts"), "ascii")
        is_raised = attribute(styles.setting(run, "vertAlign")) == "superscript"
        for text in run.findall("{*}t"):
            text.text = _in_font(text.text or "", font)
            if is_raised:
                text.text = raised(text.text)


def margin_text(paragraph: Any) -> str:
    """Return the text of a header's or a footer's paragraph, with "#" for the number of the page."""
    pieces: list[str] = []
    is_page_number = False
    for element in paragraph.iter("{*}t", "{*}tab", "{*}br", "{*}instrText", "{*}fldChar", "{*}fldSimple"):
        name = element.tag.rpartition("}")[2]
        if next(element.iterancestors("{*}p")) is not paragraph:
            continue
        instruction = (element.text if name == "instrText" else attribute(element, "instr")) or ""
        if instruction.split()[:1] and instruction.split()[0] in _PAGE_FIELDS:
            pieces.append("#")
            is_page_number = name == "instrText"
            for stale in element.iter("{*}t"):
                stale.text = ""
        elif attribute(element, "fldCharType") == "end":
            is_page_number = False
        elif name in ("t", "tab", "br") and not is_page_number:
            pieces.append(element.text or "" if name == "t" else " ")
    return "".join(pieces)


def text_run(near: Any, text: str) -> Any:
    """Make a text element in the namespace of `near`."""
    element = near.makeelement(f"{near.tag.rpartition('}')[0]}}}t")
    element.text = text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def _replace(element: Any, text: str) -> None:
    element.getparent().replace(element, text_run(element, text))


def _in_font(text: str, font: str | None) -> str:
    """Decode text in the Symbol or Wingdings font. Unknown signs are kept, so that changes still show."""
    if font not in _FONTS:
        return text
    codes = (chr(ord(each) - _PRIVATE_USE) if ord(each) >> 8 == _PRIVATE_USE >> 8 else each for each in text)
    return "".join(
        _FONTS[font].get(code, code if code.isascii() and font == "Symbol" else each)
        for code, each in zip(codes, text, strict=True)
    )


def _show_formula(formula: Any) -> None:
    """Write a formula on one line, as one would type it. anydoc would give LaTeX."""
    paragraph = next(formula.iterancestors("{*}p"), None)
    if paragraph is not None:
        run = paragraph.makeelement(paragraph.tag.removesuffix("p") + "r")
        run.append(text_run(paragraph, _typed(formula)))
        next(formula.iterancestors("{*}oMathPara"), formula).addprevious(run)
        formula.getparent().remove(formula)


def _typed(element: Any) -> str:
    """Return an element of a formula as linear text, such as "x^2" or "(a+b)/c"."""
    name = element.tag.rpartition("}")[2]
    if name == "t":
        return str(element.text or "")
    if name == "chr":  # the sign of a sum or an integral
        return attribute(element) or ""
    parts = [_typed(each) for each in element.iterchildren("{*}*")]
    inside = "".join(parts)
    grouped = inside if inside.isalnum() else f"({inside})"
    if name == "d":
        opening, closing = (attribute(element.find(f"{{*}}dPr/{{*}}{end}Chr")) for end in ("beg", "end"))
        arguments = ", ".join(filter(None, parts))
        return f"{'(' if opening is None else opening}{arguments}{')' if closing is None else closing}"
    forms = {
        "num": f"{grouped}/",
        "den": grouped,
        "sup": f"^{grouped}",
        "sub": f"_{grouped}",
        "rad": f"√{grouped}",
    }
    return forms.get(name, inside) if inside else ""


def _show_form_field(field: Any) -> None:
    """Insert the state of a legacy check box or drop-down list as text, since Word stores it elsewhere."""
    if (box := field.find("{*}checkBox")) is not None:
        checked = box.find("{*}checked")
        shown = "☒" if _is_on(box.find("{*}default") if checked is None else checked) else "☐"
    elif (choices := field.find("{*}ddList")) is not None:
        entries = [attribute(entry) or "" for entry in choices.findall("{*}listEntry")]
        chosen = int(attribute(choices.find("{*}result")) or attribute(choices.find("{*}default")) or 0)
        shown = "".join(entries[chosen : chosen + 1])
    else:
        return
    start = next(field.iterancestors("{*}r"))
    run = start.makeelement(start.tag)
    run.append(text_run(start, shown))
    start.addprevious(run)
    field.clear()


def _is_on(setting: Any) -> bool:
    return setting is not None and attribute(setting) not in ("0", "false", "off")
