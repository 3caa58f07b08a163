"""Writes the example folder's PDF, and PDFs that cannot be read, with ReportLab.

python scripts/make_pdf_fixtures.py
"""

from pathlib import Path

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


def main() -> None:
    FIXTURES.mkdir(exist_ok=True)
    write(ROOT / "examples/harbour/timetable.pdf", PAGES)
    write(FIXTURES / "locked.pdf", PAGES, password="harbour")
    write(FIXTURES / "scan.pdf", [[]])
    write_ring(FIXTURES / "ring.pdf")
    write_mixed(FIXTURES / "mixed.pdf")


if __name__ == "__main__":
    main()
