"""Writes the format tests' small set with pyarrow and openpyxl, as Python users would.

python scripts/make_data_fixtures.py
"""

from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures/data"
FERRY = '🚢 The ferry, called "Zoë", leaves at 7; it takes\nforty minutes.'
MILL = "The mill was built in 1874 by the Oster family."
ROWS: list[tuple[int, str, str, list[str]]] = [
    (1, "What is the ferry called?", FERRY, ["Zoë"]),
    (2, "How long does it take?", FERRY, ["forty minutes", "forty"]),
    (3, "When was the mill built?", MILL, ["1874"]),
    (4, "Who bought it?", MILL, []),
]


def main() -> None:
    FIXTURES.mkdir(parents=True, exist_ok=True)
    records = [
        {
            "id": str(number),
            "context": passage,
            "question": question,
            "answers": {"text": answers, "answer_start": [passage.index(text) for text in answers]},
        }
        for number, question, passage, answers in ROWS
    ]
    table = pyarrow.Table.from_pylist(records)
    pyarrow.parquet.write_table(table, FIXTURES / "small.parquet")
    as_bytes = table.set_column(1, "context", table["context"].cast(pyarrow.binary()))
    pyarrow.parquet.write_table(as_bytes, FIXTURES / "small-binary.parquet")

    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.append(["id", "question", "context", "answer"])
    for number, question, passage, answers in ROWS:
        for answer in answers or [""]:
            sheet.append([number, question, passage, int(answer) if answer.isdigit() else answer])
    workbook.save(FIXTURES / "small.xlsx")

    workbook = openpyxl.Workbook()
    for row in [["question", "context", "answer"], ["When?", MILL, "=1870+4"]]:
        workbook.worksheets[0].append(row)
    workbook.save(FIXTURES / "formula.xlsx")


if __name__ == "__main__":
    main()
