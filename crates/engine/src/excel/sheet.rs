//! Changes a sheet's cells as its XML streams past.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::ops::Range;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::ExcelError;
use super::area::{Area, Position};
use super::cells::Cell;
use super::parts::{Tag, copy};

/// The numbers of the styles that show a day, a day with its time, and a time.
pub type DateStyles = [usize; 3];

/// Rows to put in a sheet, one below the other.
pub struct NewRows<'a> {
    pub area: Area,
    /// Where each cell of a line goes.
    pub columns: &'a [u32],
    pub lines: &'a mut dyn Iterator<Item = io::Result<String>>,
    pub date_styles: DateStyles,
}

pub enum Change<'a> {
    Add(NewRows<'a>),
    /// Empties the cells, and keeps their formats.
    Clear(Area),
}

struct Row {
    tag: Tag,
    number: u32,
    cells: BTreeMap<u32, OldCell>,
    /// Whatever follows the cells.
    rest: Vec<u8>,
}

/// The XML of a row's cells.
#[derive(Default)]
struct Cells {
    xml: Vec<u8>,
    /// Each cell's column, and where it is in `xml`.
    places: Vec<(u32, Range<usize>)>,
}

struct OldCell {
    tag: Tag,
    content: Vec<u8>,
    has_value: bool,
    has_formula: bool,
}

pub fn rewrite(
    input: &mut dyn BufRead,
    output: &mut dyn Write,
    mut change: Change<'_>,
) -> Result<(), ExcelError> {
    let (mut reader, mut buffer) = (Reader::from_reader(input), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut blank_row, mut next_row) = (None, 0);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let mut event = event.map_err(ExcelError::damaged)?;
        match (&mut event, &mut change) {
            (Event::Start(tag), change) => match (tag.local_name().as_ref(), change) {
                ("dimension", Change::Add(new)) => *tag = widen(Tag(tag.to_owned()), new.area).0,
                ("sheetData", _) => blank_row = Some(Tag(tag.to_owned()).sibling("row", &[])),
                ("mergeCell", Change::Add(new)) => {
                    // A value in a merged cell is hidden, and Excel drops it.
                    let merged = Tag(tag.to_owned()).get("ref");
                    let merged = merged.and_then(|text| Area::parse(&text));
                    if let Some(merged) = merged.filter(|merged| merged.overlaps(new.area)) {
                        return Err(ExcelError::Occupied(merged.first));
                    }
                }
                ("tablePart", Change::Clear(_)) => return Err(ExcelError::FormattedTable),
                ("row", change) if blank_row.is_some() => {
                    let row = Row::read(Tag(tag.to_owned()), next_row, &mut reader)?;
                    if let (Change::Add(new), Some(blank)) = (&mut *change, &blank_row) {
                        new.write_between(next_row, row.number, blank, output)?;
                    }
                    next_row = row.number + 1;
                    row.write(change, output)?;
                    continue;
                }
                _ => {}
            },
            (Event::End(tag), change) if tag.local_name().as_ref() == "sheetData" => {
                if let (Change::Add(new), Some(blank)) = (change, &blank_row) {
                    new.write_between(next_row, u32::MAX, blank, output)?;
                }
                blank_row = None;
            }
            (Event::Eof, Change::Add(new)) => {
                return match new.lines.next() {
                    Some(_) => Err(ExcelError::damaged("the sheet has no place for cells")),
                    None => Ok(()),
                };
            }
            (Event::Eof, _) => return Ok(()),
            _ => {}
        }
        copy(event, output)?;
    }
}

fn widen(mut dimension: Tag, added: Area) -> Tag {
    let old = dimension.get("ref").and_then(|text| Area::parse(&text));
    let area = old.map_or(added, |old| added.including(old.first).including(old.last));
    dimension.set("ref", Some(&area.to_string()));
    dimension
}

impl NewRows<'_> {
    /// Writes those that go where the sheet has no rows yet.
    fn write_between(
        &mut self,
        start: u32,
        end: u32,
        blank: &Tag,
        output: &mut dyn Write,
    ) -> Result<(), ExcelError> {
        for number in start.max(self.area.first.row)..end.min(self.area.last.row + 1) {
            let row = Row {
                tag: blank.clone(),
                number,
                cells: BTreeMap::new(),
                rest: Vec::new(),
            };
            self.fill(row, output)?;
        }
        Ok(())
    }

    fn fill(&mut self, mut row: Row, output: &mut dyn Write) -> Result<(), ExcelError> {
        let line = self.lines.next().unwrap_or(Ok(String::new()))?;
        let prefix = row.tag.prefix().to_owned();
        let mut cells = Cells::with_capacity(self.columns.len(), line.len());
        for (&column, cell) in self.columns.iter().zip(Cell::all_in(&line)) {
            let place = Position {
                row: row.number,
                column,
            };
            let old = row.cells.get(&column);
            if old.is_some_and(|old| old.has_value || old.has_formula) {
                return Err(ExcelError::Occupied(place));
            }
            if let Some(cell) = cell {
                let style = row.cells.remove(&column).and_then(|old| old.tag.get("s"));
                cells.add(column, |xml| self.format(cell, place, style, &prefix, xml))?;
            }
        }
        row.tag.set("spans", None);
        Ok(row.write_with(cells, output)?)
    }

    /// Text is always a string of its own, so Excel never takes it for a formula or a number.
    fn format(
        &self,
        cell: Cell<'_>,
        place: Position,
        style: Option<String>,
        p: &str,
        xml: &mut Vec<u8>,
    ) -> io::Result<()> {
        let style = style.and_then(|style| style.parse::<usize>().ok());
        let date = |index: usize| Some(self.date_styles[index]);
        let (kind, style, content) = match cell {
            Cell::Text(text) => ("inlineStr", style, text),
            Cell::Flag(digit) => ("b", style, digit),
            Cell::Number(number) => ("n", style, number),
            Cell::Day(number) => ("n", date(0), number),
            Cell::Moment(number) => ("n", date(1), number),
            Cell::Time(number) => ("n", date(2), number),
        };
        write!(xml, r#"<{p}c r="{place}""#)?;
        if let Some(style) = style {
            write!(xml, r#" s="{style}""#)?;
        }
        xml.extend(b" t=\"".iter().chain(kind.as_bytes()).chain(b"\""));
        let pieces: &[&str] = match cell {
            Cell::Text(_) => &[
                "><",
                p,
                "is><",
                p,
                r#"t xml:space="preserve">"#,
                content,
                "</",
                p,
                "t></",
                p,
                "is></",
                p,
                "c>",
            ],
            _ => &["><", p, "v>", content, "</", p, "v></", p, "c>"],
        };
        pieces
            .iter()
            .for_each(|it| xml.extend_from_slice(it.as_bytes()));
        Ok(())
    }
}

impl Cells {
    /// For so many, with so many bytes of content.
    fn with_capacity(count: usize, content: usize) -> Self {
        Self {
            xml: Vec::with_capacity(content + 80 * count),
            places: Vec::with_capacity(count),
        }
    }

    fn add(
        &mut self,
        column: u32,
        write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let start = self.xml.len();
        write(&mut self.xml)?;
        self.places.push((column, start..self.xml.len()));
        Ok(())
    }
}

impl Row {
    /// Rows and cells may leave out their places, and then follow the one before.
    fn read(
        tag: Tag,
        next_number: u32,
        reader: &mut Reader<&mut dyn BufRead>,
    ) -> Result<Self, ExcelError> {
        let disorder = || ExcelError::damaged("the cells of the sheet are out of order");
        let place_of = |tag: &Tag, next: Position| match tag.get("r") {
            Some(text) => Position::parse(&text, next).ok_or_else(disorder),
            None => Ok(next),
        };
        let mut next = Position {
            row: next_number,
            column: 0,
        };
        next.row = place_of(&tag, next)?.row;
        if next.row < next_number {
            return Err(disorder());
        }
        let (mut cells, mut rest, mut buffer) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut open: Option<OldCell> = None;
        loop {
            buffer.clear();
            let event = reader.read_event_into(&mut buffer);
            match (event.map_err(ExcelError::damaged)?, &mut open) {
                (Event::Start(tag), None) if tag.local_name().as_ref() == "c" => {
                    let tag = Tag(tag.into_owned());
                    next.column = place_of(&tag, next)?.column;
                    open = Some(OldCell {
                        tag,
                        content: Vec::new(),
                        has_value: false,
                        has_formula: false,
                    });
                }
                (Event::End(tag), Some(_)) if tag.local_name().as_ref() == "c" => {
                    let mut replaced = open.take().map(|cell| cells.insert(next.column, cell));
                    if replaced.take().flatten().is_some() {
                        return Err(disorder());
                    }
                    next.column += 1;
                }
                (Event::End(end), None) if end.local_name().as_ref() == "row" => break,
                (Event::Eof, _) => return Err(ExcelError::damaged("the sheet is cut off")),
                (event, Some(cell)) => {
                    if let Event::Start(tag) = &event {
                        cell.has_value |= matches!(tag.local_name().as_ref(), "v" | "is");
                        cell.has_formula |= tag.local_name().as_ref() == "f";
                    }
                    copy(event, &mut cell.content)?;
                }
                (event, None) => copy(event, &mut rest)?,
            }
        }
        Ok(Self {
            tag,
            number: next.row,
            cells,
            rest,
        })
    }

    fn write(mut self, change: &mut Change<'_>, output: &mut dyn Write) -> Result<(), ExcelError> {
        let row = self.number;
        match change {
            Change::Add(new) if (new.area.first.row..=new.area.last.row).contains(&row) => {
                return new.fill(self, output);
            }
            Change::Add(_) => {}
            Change::Clear(area) => {
                for (&column, cell) in &mut self.cells {
                    let place = Position { row, column };
                    if area.holds(place) && cell.has_formula {
                        return Err(ExcelError::Formula(place));
                    } else if area.holds(place) {
                        cell.content.clear();
                        cell.tag.set("t", None);
                    }
                }
            }
        }
        Ok(self.write_with(Cells::default(), output)?)
    }

    fn write_with(mut self, mut cells: Cells, output: &mut dyn Write) -> io::Result<()> {
        let row = self.number;
        for (column, mut old) in self.cells {
            old.tag
                .set("r", Some(&Position { row, column }.to_string()));
            cells.add(column, |xml| {
                copy(Event::Start(old.tag.0.borrow()), xml)?;
                xml.extend(old.content);
                copy(Event::End(old.tag.0.to_end()), xml)
            })?;
        }
        cells.places.sort_by_key(|(column, _)| *column);
        self.tag.set("r", Some(&(row + 1).to_string()));
        copy(Event::Start(self.tag.0.borrow()), output)?;
        for (_, place) in cells.places {
            output.write_all(&cells.xml[place])?;
        }
        output.write_all(&self.rest)?;
        copy(Event::End(self.tag.0.to_end()), output)
    }
}
