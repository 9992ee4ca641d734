"""Small PDF, Word and Excel files."""

import io
import zipfile
from datetime import date, timedelta
from xml.sax.saxutils import escape

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"'


def pdf(*pages):
    """Make a PDF with one of these texts on each page."""
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with PdfPages(file) as document:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            document.savefig(figure)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def word_cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


def word_file(body, **parts):
    """Make a Word document from the XML of its body, and of parts such as `footnotes`."""
    namespace = f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:mc="{SCHEMAS}/markup-compatibility/2006"'
    kind_url = f"{SCHEMAS}/officeDocument/2006/relationships"
    links = "".join(f'<Relationship Id="{name}" Type="{kind_url}/{name}" Target="{name}.xml"/>' for name in parts)
    package = f'xmlns="{SCHEMAS}/package/2006/relationships"'
    files = {
        "_rels/.rels": _relationships("officeDocument", ["word/document.xml"]),
        "word/_rels/document.xml.rels": f"<Relationships {package}>{links}</Relationships>",
    }
    for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
        tag = {"header": "hdr", "footer": "ftr"}.get(name, name)
        files[f"word/{name}.xml"] = f"<w:{tag} {namespace}>{xml}</w:{tag}>"
    return zipped(files)


def word(before, table, after):
    """Make a Word document with a table of one row between two paragraphs."""
    cells = "".join(map(word_cell, table))
    return word_file(f"{paragraph(before)}<w:tbl><w:tr>{cells}</w:tr></w:tbl>{paragraph(after)}")


def workbook(hidden="", merged="", **sheets):
    """Make an Excel file from each sheet's rows. `hidden` names a sheet, and `merged` is a range such as A2:A3."""
    entries = ""
    for index, name in enumerate(sheets):
        state = "hidden" if name == hidden else "visible"
        entries += f'<sheet name="{name}" sheetId="{index + 1}" r:id="r{index}" state="{state}"/>'
    sheet_paths = [f"worksheets/{name}.xml" for name in sheets]
    formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", _relationships("officeDocument", ["xl/workbook.xml"]))
        archive.writestr("xl/workbook.xml", f"<workbook {MAIN}><sheets>{entries}</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", _relationships("worksheet", sheet_paths))
        archive.writestr("xl/styles.xml", f"<styleSheet {MAIN}>{formats}</styleSheet>")
        for path, rows in zip(sheet_paths, sheets.values(), strict=True):
            archive.writestr(f"xl/{path}", _worksheet(rows, merged))
    return file.getvalue()


def _relationships(kind, targets):
    kind_url = f"{SCHEMAS}/officeDocument/2006/relationships/{kind}"
    listed = ""
    for index, target in enumerate(targets):
        listed += f'<Relationship Id="r{index}" Type="{kind_url}" Target="{target}"/>'
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _worksheet(rows, merged):
    data = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    return f"<worksheet {MAIN}><sheetData>{data}</sheetData>{merges}</worksheet>"


def _cell(value):
    if isinstance(value, timedelta):
        return f'<c s="2"><v>{value / timedelta(1)}</v></c>'
    if isinstance(value, date):
        return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    if value.startswith("#"):
        return f'<c t="e"><v>{value}</v></c>'
    return f'<c t="str"><v>{escape(value)}</v></c>'
