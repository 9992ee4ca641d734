"""Small PDF, Word and Excel files."""

import io
import zipfile
from datetime import date, timedelta
from xml.sax.saxutils import escape

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"'


def pdf(*pages):
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages(file := io.BytesIO()) as document:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            document.savefig(figure)
    return file.getvalue()


def word(before, table, after):
    import docx

    document = docx.Document()
    document.add_paragraph(before)
    for cell, text in zip(document.add_table(1, len(table)).rows[0].cells, table, strict=True):
        cell.text = text
    document.add_paragraph(after)
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(hidden="", merged="", **sheets):
    def cell(value):
        if isinstance(value, timedelta):
            return f'<c s="2"><v>{value / timedelta(1)}</v></c>'
        if isinstance(value, date):
            return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        return f'<c t="e"><v>{value}</v></c>' if value[:1] == "#" else f'<c t="str"><v>{escape(value)}</v></c>'

    def links(kind, targets):
        kind = f"{SCHEMAS}/officeDocument/2006/relationships/{kind}"
        listed = "".join(f'<Relationship Id="r{n}" Type="{kind}" Target="{to}"/>' for n, to in enumerate(targets))
        return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{listed}</Relationships>'

    states = {name: "hidden" if name == hidden else "visible" for name in sheets}
    names = "".join(
        f'<sheet name="{s}" sheetId="{n + 1}" r:id="r{n}" state="{states[s]}"/>' for n, s in enumerate(sheets)
    )
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs>'
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links("officeDocument", ["xl/workbook.xml"]))
        archive.writestr("xl/workbook.xml", f"<workbook {MAIN}><sheets>{names}</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", links("worksheet", [f"worksheets/{n}.xml" for n in sheets]))
        archive.writestr("xl/styles.xml", f"<styleSheet {MAIN}>{formats}</styleSheet>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            archive.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet {MAIN}><sheetData>{data}</sheetData>{merges}</worksheet>"
            )
    return file.getvalue()
