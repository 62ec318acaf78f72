//! SSIS skips the row of column names unread. Reading it shows when a file is not the one that the
//! package was made for. Authors rename columns freely, so one name in its place is enough.

use std::borrow::Cow;
use std::collections::HashMap;

use super::layout::ROW_DELIMITER_COLUMN;
use super::problem::Problem;
use super::{Block, Column, End};

/// How far down the names are looked for when the first row lacks them.
pub(super) const MOST_TITLE_ROWS: usize = 100;

/// The row of column names, as the file spells them.
pub(super) struct Header {
    first: String,
    others: Vec<String>,
}

impl Header {
    /// From the block's only row. An empty header would be mistaken for any empty row.
    pub fn of(block: &Block) -> Option<Self> {
        let text = |column| block.span(0, column).of(&block.text).to_owned();
        let header = Self {
            first: text(0),
            others: (1..block.layout.columns.len()).map(text).collect(),
        };
        let has_names = !header.first.is_empty() || header.others.iter().any(|it| !it.is_empty());
        has_names.then_some(header)
    }

    /// The number of the first row that is this header again. Most rows cost a comparison of lengths.
    pub fn find_repeat(&self, block: &Block) -> Option<u64> {
        let second = self.others.first();
        if second.is_some_and(|name| !block.may_have(1, name)) {
            return None;
        }
        let (text, qualifier) = (&*block.text, block.layout.qualifier.as_deref());
        let row = (0..block.rows()).find(|&row| {
            let mut others = self.others.iter().zip(1..);
            others.all(|(name, column)| {
                text.as_bytes()[block.span(row, column).range()] == *name.as_bytes()
            }) && self.is_first(block.span(row, 0).of(text), qualifier)
        })?;
        Some(block.row_number(row))
    }

    /// A joined file brings its byte-order mark, which hides a qualifier from the scanner.
    fn is_first(&self, field: &str, qualifier: Option<&str>) -> bool {
        let Some(field) = field.strip_prefix('\u{FEFF}') else {
            return field == self.first;
        };
        let inner = qualifier.and_then(|mark| field.strip_prefix(mark)?.strip_suffix(mark));
        inner.unwrap_or(field) == self.first
    }
}

/// Checks the block's only row. Fails with the column that shows the problem.
pub(super) fn check(block: &Block) -> Result<(), (usize, Problem)> {
    let columns = &block.layout.columns;
    let found: Vec<_> = (0..columns.len()).map(|at| block.field(0, at)).collect();
    if columns.len() > 1 && columns[0].delimiter().is_some() {
        check_delimited(block, &found)?;
    }
    let mut pairs = found.iter().zip(columns);
    if pairs.any(|(found, column)| is_heading(found, column)) {
        return Ok(());
    }
    // Generated names say nothing of the headings, so only a number gives a row of data away.
    let all_generated = columns.iter().all(|column| is_generated(&column.name));
    match found.iter().position(|name| is_number(name)) {
        None if all_generated => Ok(()),
        number => Err((number.unwrap_or(0), Problem::NoHeader)),
    }
}

fn check_delimited(block: &Block, found: &[Cow<'_, str>]) -> Result<(), (usize, Problem)> {
    let columns = &block.layout.columns;
    let in_place = |at: usize| same_name(&found[at], &columns[at].name);
    let last = columns.len() - 1;
    if has_surplus(block, &found[last], &columns[last - 1], &columns[last]) {
        return Err((last, Problem::TooManyNames(columns.len())));
    }
    let in_quotes = |at: usize| found[at] == format!("\"{}\"", columns[at].name);
    if block.layout.qualifier.is_none()
        && let Some(at) = (0..=last).find(|&at| in_quotes(at))
    {
        return Err((at, Problem::UndeclaredQualifier));
    }
    let is_spaced = |at: usize| found[at].starts_with(' ') && !columns[at].name.starts_with(' ');
    if (1..=last).all(is_spaced) {
        return Err((1, Problem::SpacedNames));
    }
    let astray: Vec<usize> = (0..=last).filter(|&at| !in_place(at)).collect();
    let places: HashMap<String, usize> = astray
        .iter()
        .map(|&at| (letters(&columns[at].name), at))
        .filter(|(name, _)| !name.is_empty())
        .collect();
    for &at in &astray {
        if let Some(&other) = places.get(&letters(&found[at])) {
            return Err((at, Problem::Moved(columns[other].name.clone())));
        }
    }
    Ok(())
}

/// The number of the first row that has every column's name.
pub(super) fn find_names(block: &Block) -> Option<u64> {
    let columns = block.layout.columns.iter().enumerate();
    let row = (0..block.rows()).find(|&row| {
        let mut columns = columns.clone();
        columns.all(|(at, column)| same_name(&block.field(row, at), &column.name))
    })?;
    Some(block.row_number(row))
}

fn has_surplus(block: &Block, found: &str, before_last: &Column, last: &Column) -> bool {
    let qualifier = block.layout.qualifier_of(last);
    let qualified = qualifier.is_some_and(|qualifier| {
        let start = block.span(0, block.layout.columns.len() - 1).start as usize;
        block.text[..start].ends_with(qualifier)
    });
    let delimiter = before_last.delimiter().unwrap_or_default();
    !qualified && found.contains(delimiter) && !last.name.contains(delimiter)
}

/// A heading may be cut to a fixed width. One without letters must match exactly.
fn is_heading(found: &str, column: &Column) -> bool {
    let (heading, name) = (letters(found), letters(&column.name));
    match column.end {
        _ if heading.is_empty() => found.trim() == column.name.trim(),
        End::Width(width) if column.name.len() > width => name.starts_with(&heading),
        _ => heading == name,
    }
}

/// Whether the designer made the name up, as it does "Column 0".
fn is_generated(name: &str) -> bool {
    let letters = letters(name);
    letters.strip_prefix("column").is_some_and(is_number) || name == ROW_DELIMITER_COLUMN
}

fn same_name(found: &str, declared: &str) -> bool {
    letters(found) == letters(declared)
}

/// The designer replaces punctuation when it names a column after its heading.
fn letters(name: &str) -> String {
    let kept = name.chars().filter(|character| character.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}

fn is_number(text: &str) -> bool {
    text.trim().parse().is_ok_and(f64::is_finite)
}
