"""Writes tests/fixtures/reading: small documents as real programs save them, and what must be read of each.

python scripts/make_reading_fixtures.py

It needs LibreOffice, pandoc, Chromium, and the Python packages mkdocs-material, openpyxl and python-pptx.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl
import pptx
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

OUT = Path(__file__).resolve().parent.parent / "tests/fixtures/reading"
WORK = Path(tempfile.mkdtemp())
EXPECTED: dict[str, dict[str, list[str]]] = {}
FILLER = "<p>Guests are asked to keep the gate shut, and to take their litter home with them.</p>"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True, cwd=WORK)


def source(name: str, text: str) -> Path:
    (WORK / name).write_text(text)
    return WORK / name


def page(body: str) -> Path:
    return source("page.html", f"<!doctype html><meta charset=utf-8><body>{body}")


def expect(name: str, has: list[str], lacks: list[str]) -> Path:
    EXPECTED[name] = {"has": has, "lacks": lacks}
    return OUT / name


def chromium(out: Path, body: str) -> None:
    run(
        "chromium",
        "--headless",
        "--no-sandbox",
        "--no-pdf-header-footer",
        f"--print-to-pdf={out}",
        page(body),
    )


def libreoffice(out: Path, original: Path) -> None:
    as_text = ["--infilter=HTML (StarWriter)"] if original.suffix == ".html" else []
    kind = "docx:MS Word 2007 XML" if out.suffix == ".docx" else out.suffix[1:]
    run("soffice", "--headless", *as_text, "--convert-to", kind, "--outdir", WORK / "saved", original)
    shutil.move(WORK / "saved" / f"{original.stem}{out.suffix}", out)


def pandoc(out: Path, markdown: str, *flags: str) -> None:
    run("pandoc", source("text.md", markdown), "-o", out, *flags)


def table(rows: list[list[str]], attributes: str = "") -> str:
    head = "".join(f"<th>{name}</th>" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows[1:])
    return f"<table {attributes}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def numbers() -> None:
    maths = r"Knead for $3\frac{1}{4}$ minutes, on $10^3$ grams, at $\frac{a+b}{2}$ degrees."
    has = ["3 1/4 minutes", "10³ grams", "(a+b)/2 degrees"]
    pandoc(expect("equation.docx", has, ["314"]), maths)
    pandoc(expect("equation.html", has, ["frac"]), maths, "--mathml")
    chromium(expect("equation.pdf", has, ["314"]), (OUT / "equation.html").read_text())
    dose = "<p>Give 25 <font face=Symbol>m</font>g at 4 <font face=Symbol>&#176;</font>C.</p>"
    libreoffice(expect("symbol.docx", ["25 µg at 4 °C"], []), page(dose))
    shadow = "<p>The bond is <span style='text-shadow:.4px .4px 0 #555'>£1,100</span> in all.</p>"
    chromium(expect("shadow.pdf", ["is £1,100 in all"], []), shadow)


def unseen() -> None:
    struck = "<p>Rent is <s>£820</s> £865 a month.<span style='color:#fff'> It was £700.</span></p>"
    struck += table([["Room", "Rent"], ["Attic", "<s>£400</s> £425"], ["Cellar", "£310"]], "border=1")
    has, lacks = ["Rent is £865 a month", "Attic, the Rent is £425"], ["820", "400", "700"]
    libreoffice(expect("struck-writer.pdf", has, lacks), page(struck))
    covered = "<p>The code is <span style='background:#000;print-color-adjust:exact'>4471</span> today.</p>"
    covered += "<p style='background:#036;color:#fff;print-color-adjust:exact'>Open until nine.</p>"
    chromium(expect("struck-chromium.pdf", [*has, "Open until nine"], [*lacks, "4471"]), struck + covered)
    changed = 'Leave is [20]{.deletion author="A"}[26]{.insertion author="A"} days, ~~or 15~~ a year.'
    pandoc(expect("changes.docx", ["Leave is 26 days"], ["20", "15"]), changed)


def labels() -> None:
    rows = [["Cabin", "What it has", "Winter", "Summer"]]
    for number in range(1, 41):
        winter = "" if number % 3 == 0 else f"£{100 + number}"
        rows.append(
            [f"Cabin {number}", "A stove, two beds and a view of the lake", winter, f"£{200 + number}"]
        )
    has = ["Cabin 39, the What it has is A stove, two beds and a view of the lake, the Summer is £239"]
    libreoffice(expect("long-table-writer.pdf", has, []), page(table(rows, "border=1 width=420")))
    chromium(expect("long-table-chromium.pdf", has, []), table(rows, "cellpadding=6 width=420"))
    tabs = '# Agent\n\n=== "Linux"\n\n    It takes 40 MB.\n\n=== "Windows"\n\n    It takes 95 MB.\n\n'
    tabs += '??? note "Rates"\n\n    | Plan | Cap |\n    |-|-|\n    | Solo | 10 |\n    | Crew | 70 |\n'
    has = ["Linux\n\nIt takes 40 MB", "Windows\n\nIt takes 95 MB", "Crew, the Cap is 70"]
    (WORK / "docs").mkdir()
    shutil.copy(source("docs/index.md", tabs), expect("tabs.md", has, ["|"]))
    extensions = "[tables, pymdownx.details, pymdownx.superfences, pymdownx.tabbed: {alternate_style: true}]"
    source("mkdocs.yml", f"site_name: Docs\ntheme: material\nmarkdown_extensions: {extensions}\n")
    run(sys.executable, "-m", "mkdocs", "build")
    shutil.copy(WORK / "site/index.html", expect("tabs.html", has, []))
    plans = "# Plans\n\n| Plan | Seats | Notes |\n|-|-|-|\n| Solo | 1 | None |\n| Crew | 8 | "
    has = ["Crew, the Seats is 8, the Notes is Shared"]
    pandoc(expect("simple-table.rst", has, ["=="]), plans + "Shared |\n")
    pandoc(expect("grid-table.rst", has, ["--"]), plans + "Shared with " + "many others, " * 9 + "|\n")


def forms() -> None:
    form = "<form><p>Diet: <input type=checkbox> Fish <input type=checkbox checked> Vegan</p>"
    form += "<p>Seat: <input type=radio> Aisle <input type=radio checked> Window</p>"
    form += "<p>Fare: <select><option>Saver<option selected>Flexible</select></p></form>"
    has = ["☐ Fish", "☑ Vegan", "☐ Aisle", "☑ Window", "Flexible"]
    chromium(expect("form-chromium.pdf", has, ["Saver"]), form)
    libreoffice(expect("form-writer.pdf", has, ["Saver"]), page(form))
    pandoc(expect("tasks.docx", ["☐ Fish", "☒ Vegan"], []), "- [ ] Fish\n- [x] Vegan\n")


def sentences() -> None:
    text = "<p>" + "The lodge keeps a spare of every key, " * 190 + "and a lost one costs £48 to replace.</p>"
    has = ["key, The lodge keeps a spare of every key, and a lost one costs £48"]
    libreoffice(expect("two-pages.pdf", has, [",\n\nThe", "of\n\n", "\n\nof"]), page(FILLER * 3 + text))
    columns = (
        f"<div style='columns:2'><p>{'Boats moor here, ' * 30}and a berth costs £31, {'it is calm, ' * 40}"
    )
    chromium(expect("columns.pdf", ["moor here, and a berth costs £31, it is"], ["\n\n"]), columns)


def sheets() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Prices"
    rows = [["Spring list"], [], ["Item", "Price", "Discount", "With tax"], ["Rope", 1250.5, 0.15, "=B4*1.2"]]
    for row in [*rows, ["Old rope", 9, 0.5], [], ["Oar", 40, 0.05, "=B7*1.2"]]:
        sheet.append(row)
    for row in range(4, 8):
        for column, code in zip("BCD", ['"£"#,##0.00', "0%", "0.0"], strict=True):
            sheet[f"{column}{row}"].number_format = code
    sheet.row_dimensions[5].hidden, sheet["C7"].font = True, Font(strike=True)
    book.create_sheet("Costs").append(["Secret", 1])
    book["Costs"].sheet_state = "hidden"
    book.save(WORK / "prices.xlsx")
    has = [
        "Rope, the Price is £1,250.50, the Discount is 15%, the With tax is 1500.6",
        "£40.00, the With tax",
    ]
    for name in ["prices.xlsx", "prices.pdf"]:
        libreoffice(expect(name, has, ["Old", "Secret", " 5%"]), WORK / "prices.xlsx")


def slides() -> None:
    deck = "# Plans\n\n| Plan | Seats |\n|-|-|\n| Solo | 1 |\n| Crew | 8 |\n\n"
    deck += "# Support\n\nWe answer in ~~48~~ 24 hours.\n\n"
    has = ["Crew, the Seats is 8", "Support\n\nWe answer in 24 hours"]
    pandoc(expect("deck.pptx", has, ["48", "rebate"]), deck + "::: notes\nOffer a rebate.\n:::\n")
    presentation = pptx.Presentation()
    slide, data = presentation.slides.add_slide(presentation.slide_layouts[5]), CategoryChartData("0%")
    slide.shapes.title.text, data.categories = "Uptake", ["North", "South"]
    data.add_series("Last year", [0.2, 0.35])
    data.add_series("This year", [0.25, 0.4])
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 2_000_000, 6_000_000, 4_000_000, data)
    presentation.save(expect("chart.pptx", ["South, the Last year is 35%, the This year is 40%"], []))


def front_matter() -> None:
    text = "---\ntitle: 'Kestrel lamp: a guide'\nauthor: Sales\n---\n\nIt burns for 14 hours.\n"
    has = ["Kestrel lamp: a guide\n\nIt burns"]
    pandoc(expect("titled.md", has, ["Sales"]), text, "--standalone", "--to=gfm")
    pandoc(expect("titled.rst", ["Kestrel lamp: a guide\n\nAuthor: Sales"], ["=="]), text, "--standalone")


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    for kind in [numbers, unseen, labels, forms, sentences, sheets, slides, front_matter]:
        kind()
    (OUT / "expected.json").write_text(json.dumps(EXPECTED, ensure_ascii=False, indent=1) + "\n")


if __name__ == "__main__":
    main()
