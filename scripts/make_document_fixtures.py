"""Writes the example folder's PDF and Word file, and PDFs that cannot be read.

python scripts/make_document_fixtures.py
"""

from pathlib import Path

import docx
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures/pdf"
PAGES = [
    [
        "Port Alder to Skerry Island",
        "",
        "Tickets are sold at the kiosk on the quay.",
        "Bicycles travel free.",
    ],
    ["Timetable", "", "The first ferry leaves at 7:15, and the crossing", "takes fifty minutes."],
]


def write(path: Path, pages: list[list[str]], password: str | None = None) -> None:
    canvas = Canvas(str(path), invariant=True, encrypt=password)
    for lines in pages:
        text = canvas.beginText(72, 760)
        text.textLines(lines)
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def write_ring(path: Path) -> None:
    """The second page draws a form that draws itself."""
    canvas = Canvas(str(path), invariant=True)
    canvas.drawString(72, 760, "The first page is sound.")
    canvas.showPage()
    canvas.beginForm("ring")
    canvas.doForm("ring")
    canvas.endForm()
    canvas.doForm("ring")
    canvas.save()


def write_mixed(path: Path) -> None:
    """A page of text, a blank one, and one that is a picture."""
    canvas = Canvas(str(path), invariant=True)
    canvas.drawString(72, 760, "The cover is typed.")
    canvas.showPage()
    canvas.showPage()
    canvas.drawImage(ImageReader(Image.new("L", (2, 2))), 72, 72)
    canvas.save()


def write_word(path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = ""
    document.add_heading("Boat hire", 1)
    document.add_paragraph(
        "Boats are hired from the slipway between April and October, and are back by dusk."
    )
    document.add_heading("Prices", 2)
    rows = [
        ["Boat", "Price an hour", "Deposit"],
        ["Kayak", "9 euros", "20 euros"],
        ["Dinghy", "24 euros", "80 euros"],
    ]
    table = document.add_table(rows=0, cols=3)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(str(path))


def main() -> None:
    FIXTURES.mkdir(exist_ok=True)
    write(ROOT / "examples/harbour/timetable.pdf", PAGES)
    write_word(ROOT / "examples/harbour/hire.docx")
    write(FIXTURES / "locked.pdf", PAGES, password="harbour")
    write(FIXTURES / "scan.pdf", [[]])
    write_ring(FIXTURES / "ring.pdf")
    write_mixed(FIXTURES / "mixed.pdf")


if __name__ == "__main__":
    main()
