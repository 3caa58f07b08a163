//! Excel workbooks. Every visible sheet that has a header is read, each cell as the sheet shows it.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Dimensions, NumberFormat, Reader, SheetType, SheetVisible, Xlsx};
use ssfmt::{DateSystem, FormatOptions};

use truespan_core::message;
use truespan_core::panics::catching_panics;

use super::Source;
use super::builder::Builder;
use super::source::count_bytes;
use super::table::{self, Table};
use crate::error::DataError;

/// The built-in date formats that follow the reader's regional settings.
const REGIONAL_FORMATS: [u32; 2] = [14, 22];
/// Excel's own limit.
const COLUMNS: u32 = 16_384;

/// What a cell shows, or why that cannot be known.
type Shown = Result<String, String>;

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    admit_size(source, builder)?;
    source.guarded("xlsx", || {
        let mut workbook =
            Xlsx::new(BufReader::new(source.file()?)).map_err(|e| source.damaged("xlsx", e))?;
        let sheets = workbook.sheets_metadata().to_vec();
        let (mut first_row, mut has_table) = (None, false);
        for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
            let mut rows = Rows { source, sheet: &sheet.name, table: None, first_row: &mut first_row };
            let visible = sheet.visible == SheetVisible::Visible;
            if visible {
                read_sheet(&mut workbook, &mut rows, builder)?;
            }
            let why = if visible { "has no question and passage columns" } else { "is hidden" };
            has_table |= rows.table.is_some();
            match rows.table {
                Some(table) => table.finish(builder),
                None => {
                    builder.set.notes.push(format!("sheet {:?} {why}, and was left out", sheet.name).into())
                }
            }
        }
        if !has_table {
            return Err(source.malformed(table::no_header(&first_row.unwrap_or_default(), builder.options)));
        }
        Ok(())
    })
}

/// Counts what the archive really holds, since the sizes that it states can be wrong.
fn admit_size(source: &Source, builder: &Builder<'_>) -> Result<(), DataError> {
    let limits = &builder.options.limits;
    let mut archive = zip::ZipArchive::new(source.file()?).map_err(|e| source.damaged("xlsx", e))?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(
            source.malformed("this is a zip archive and not an xlsx workbook; unpack it, or save it as xlsx")
        );
    }
    let mut size = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|e| source.damaged("xlsx", e))?;
        size += count_bytes(part, limits.data_bytes() - size).map_err(|e| source.damaged("xlsx", e))?;
        source.admit_size(size, limits)?;
    }
    Ok(())
}

fn read_sheet(
    workbook: &mut Xlsx<BufReader<File>>,
    rows: &mut Rows<'_>,
    builder: &mut Builder<'_>,
) -> Result<(), DataError> {
    let source = rows.source;
    let damaged = |cause| source.damaged("xlsx", cause);
    let date_system = if workbook.has_1904_epoch() { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let format_options = FormatOptions { date_system, ..FormatOptions::default() };
    let merged: BTreeMap<(u32, u32), Dimensions> = workbook
        .merge_cells_by_sheet_name(rows.sheet)
        .map_err(damaged)?
        .into_iter()
        .map(|area| (area.start, area))
        .collect();
    let uncomputed = uncomputed_formulas(workbook, rows.sheet).map_err(damaged)?;
    let mut reader = workbook.worksheet_cells_reader(rows.sheet).map_err(damaged)?;
    // By column: the last row of a cell that is merged downwards, and what it shows.
    let mut reaching: BTreeMap<u32, (u32, Shown)> = BTreeMap::new();
    let (mut row, mut cells) = (0, BTreeMap::new());
    loop {
        let next = reader.next_cell_with_style_id().map_err(damaged)?;
        if !cells.is_empty() && next.as_ref().is_none_or(|(cell, _)| cell.get_position().0 != row) {
            reaching.retain(|_, (last, _)| *last >= row);
            cells.extend(reaching.iter().map(|(&column, (_, shown))| (column, shown.clone())));
            rows.read(row, &std::mem::take(&mut cells), builder)?;
        }
        let Some((cell, style)) = next else { return Ok(()) };
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let formula = || {
            let why = "is a formula with no stored value, which it gets when Excel saves the file";
            uncomputed.contains(&cell.get_position()).then(|| Err(why.into()))
        };
        let Some(shown) = shown(cell.get_value(), format, &format_options).or_else(formula) else { continue };
        let column = cell.get_position().1;
        if column >= COLUMNS {
            return Err(source.damaged("xlsx", "a cell lies past the last column"));
        }
        row = cell.get_position().0;
        if let Some(area) = merged.get(&(row, column)) {
            reaching.insert(column, (area.end.0, shown.clone()));
        }
        cells.insert(column, shown);
    }
}

/// Scripts write formulas without their results, and such a cell would pass for an empty one.
fn uncomputed_formulas(
    workbook: &mut Xlsx<BufReader<File>>,
    sheet: &str,
) -> Result<HashSet<(u32, u32)>, calamine::XlsxError> {
    let (mut reader, mut found) = (workbook.worksheet_cells_reader(sheet)?, HashSet::new());
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            found.insert(cell.pos);
        }
    }
    Ok(found)
}

fn shown(value: &DataRef<'_>, format: Option<&NumberFormat>, options: &FormatOptions) -> Option<Shown> {
    let number = match value {
        DataRef::Empty => return None,
        DataRef::String(text) => return Some(Ok(text.clone())),
        DataRef::SharedString(text) => return Some(Ok((*text).into())),
        DataRef::Bool(flag) => return Some(Ok(flag.to_string().to_uppercase())),
        DataRef::Error(error) => return Some(Err(format!("shows the error {error}"))),
        DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
            return Some(Err("is a date with no fixed form".into()));
        }
        DataRef::Int(number) => *number as f64,
        DataRef::Float(number) => *number,
        DataRef::DateTime(date) => date.as_f64(),
    };
    let id = format.and_then(|format| format.format_id);
    let code = format.map(|format| format.format_code.as_str()).filter(|code| !code.is_empty());
    let code = code.or(id.and_then(ssfmt::format_code_from_id)).unwrap_or("General");
    let is_general = code.eq_ignore_ascii_case("General") || code == "@";
    let is_date = matches!(value, DataRef::DateTime(_));
    Some(
        if id.is_some_and(|id| REGIONAL_FORMATS.contains(&id))
            || code.contains("[$-F")
            || (is_general && is_date)
        {
            Err("is a date that each country's Excel shows differently".into())
        } else {
            shown_number(number, code, options)
                .ok_or_else(|| format!("has the unknown number format {code:?}"))
        },
    )
}

/// A number as a cell shows it by a format such as `0.0%`, unless that is unknown.
pub fn shown_number(number: f64, code: &str, options: &FormatOptions) -> Option<String> {
    let (number, code) = match code {
        _ if !code.is_empty() && code.chars().all(|c| c == ';') => return Some(String::new()),
        // The library cuts 2,999,999 to "2M" if it is whole, and rounds 1.005 by its binary value. Excel rounds both up.
        _ if !code.eq_ignore_ascii_case("General") && code != "@" => {
            (number * if number.abs() < 1e13 { 1.0 + 1e-15 } else { 1.0 }, code)
        }
        _ if number.fract() == 0.0 => return Some(number.to_string()),
        _ => (number, "General"),
    };
    let text = catching_panics(|| ssfmt::format(number, code, options))?.ok()?;
    Some(text.trim().into())
}

/// The rows of one sheet, as they arrive.
struct Rows<'a> {
    source: &'a Source,
    sheet: &'a str,
    table: Option<Table>,
    first_row: &'a mut Option<String>,
}

impl Rows<'_> {
    fn read(
        &mut self,
        row: u32,
        shown: &BTreeMap<u32, Shown>,
        builder: &mut Builder<'_>,
    ) -> Result<(), DataError> {
        let place = || format!("sheet {:?}, row {}", self.sheet, u64::from(row) + 1);
        let malformed = |problem: String| self.source.malformed(format!("{}: {problem}", place()));
        let mut cells = vec![""; shown.keys().next_back().map_or(0, |&last| last as usize + 1)];
        for (&column, shown) in shown {
            match shown {
                Ok(text) => cells[column as usize] = text,
                Err(why) if self.table.as_ref().is_some_and(|table| table.layout.uses(column as usize)) => {
                    let column = column + 1;
                    return Err(malformed(format!(
                        "column {column} {why}; format the cell as text and type it as the passage has it"
                    )));
                }
                Err(_) => {}
            }
        }
        match &self.table {
            Some(table) => table.read_row(&cells, &place, builder)?,
            None if table::is_header(&cells, builder.options, false) => {
                let file = builder.set.name.clone();
                let here =
                    |problem| DataError::Malformed { file, problem: message!({place()} ": " (problem)) };
                self.table = Some(Table::new(&cells, builder).map_err(here)?);
            }
            None => drop(self.first_row.get_or_insert_with(|| cells.join(", "))),
        }
        Ok(())
    }
}
