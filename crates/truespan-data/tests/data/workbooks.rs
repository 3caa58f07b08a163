use rust_xlsxwriter::{Format, Workbook};
use truespan_data::formats::LoadOptions;

use crate::{answers, assert_refused, load};

/// A sheet of `rows`, with numbers stored as numbers.
pub fn with_cells(rows: &[Vec<String>]) -> Workbook {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write_number(row, column, number),
                Err(_) => sheet.write_string(row, column, cell),
            }
            .unwrap();
        }
    }
    workbook
}

fn table(rows: &[[&str; 3]]) -> Workbook {
    let rows = [["question", "context", "answer"]].iter().chain(rows);
    with_cells(&rows.map(|row| row.map(String::from).into()).collect::<Vec<_>>())
}

fn with_number(number: f64, format: &Format) -> Vec<u8> {
    let mut workbook = table(&[["What?", "A passage.", ""]]);
    workbook.worksheet_from_index(0).unwrap().write_number_with_format(1, 2, number, format).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_number_or_date_reads_as_the_sheet_shows_it() {
    for (number, code, shown) in [
        (1874.0, "General", "1874"),
        (0.1 + 0.2, "General", "0.3"),
        (3.5, "0.00", "3.50"),
        (0.15, "0%", "15%"),
        (1_200_000.0, "#,##0", "1,200,000"),
        (42.0, "00000", "00042"),
        (45_366.0, "yyyy-mm-dd", "2024-03-15"),
        (45_366.0, "d mmmm yyyy", "15 March 2024"),
        (0.3125, "h:mm", "7:30"),
    ] {
        assert_eq!(answers(&load(with_number(number, &Format::new().set_num_format(code)))), [[shown]]);
    }
}

#[test]
fn a_date_in_the_regional_format_gets_a_message() {
    let bytes = with_number(45_366.0, &Format::new().set_num_format_index(14));
    assert_refused(bytes, &LoadOptions::default(), &["row 2", "column 3", "format the cell as text"]);
}

#[test]
fn a_passage_merged_over_rows_belongs_to_each() {
    let mut workbook = table(&[["Who?", "", "Ada"], ["What?", "", "won"]]);
    workbook.worksheet_from_index(0).unwrap().merge_range(1, 1, 2, 1, "Ada won.", &Format::new()).unwrap();
    let set = load(workbook.save_to_buffer().unwrap());
    assert_eq!(set.examples.iter().map(|row| &*row.passage).collect::<Vec<_>>(), ["Ada won."; 2]);
}

#[test]
fn a_sheet_that_is_left_out_is_named() {
    let mut workbook = table(&[["Who?", "Ada won.", "Ada"]]);
    workbook.add_worksheet().set_name("Notes").unwrap().write_string(0, 0, "Draft").unwrap();
    let set = load(workbook.save_to_buffer().unwrap());
    assert!(set.examples.len() == 1 && set.notes[0].to_string().contains("\"Notes\""), "{:?}", set.notes);
}

#[test]
fn a_formula_with_no_stored_value_is_not_an_empty_answer() {
    let bytes = include_bytes!("../../../../tests/fixtures/data/formula.xlsx");
    assert_refused(bytes, &LoadOptions::default(), &["row 2", "column 3", "formula"]);
}
