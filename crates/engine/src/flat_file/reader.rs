use std::io::Read;
use std::sync::Arc;

use super::block::{Fields, Row};
use super::grammar::Grammar;
use super::header::{self, Header};
use super::layout::MAX_ROW_BYTES;
use super::problem::Problem;
use super::scanner::{Extent, LineEnd, Scanner, Span, Stop};
use super::window::Window;
use super::{Block, Layout, ReadError};

/// Small enough that a piece and its columns stay in a core's cache.
const PIECE_BYTES: usize = 256 << 10;
/// Wide rows get larger pieces, since each column of a batch has a cost however short it is.
const PIECE_BYTES_FOR_EACH_COLUMN: usize = 2 << 10;
const MOST_PIECE_BYTES: usize = 1 << 20;
/// Bounds a block of rows that lack most of their columns.
const MOST_FIELDS: usize = 128 << 10;

/// Reads a file as blocks of rows, holding only a piece of it at a time.
pub struct Reader<R> {
    layout: Arc<Layout>,
    grammar: Arc<Grammar>,
    window: Window<R>,
    rows_passed: u64,
    line_end: Option<LineEnd>,
    at_first_row: bool,
    header: Option<Header>,
    lacks_header: bool,
    /// Rows of nothing but delimiters, held back until a row with a value follows.
    bare_rows: u64,
}

impl<R: Read> Reader<R> {
    /// Reads past the headers and the rows to skip. The layout must have passed its check.
    pub fn open(input: R, layout: Arc<Layout>) -> Result<Self, ReadError> {
        let wanted = layout.columns.len() * PIECE_BYTES_FOR_EACH_COLUMN;
        Self::open_in_pieces(input, layout, wanted.clamp(PIECE_BYTES, MOST_PIECE_BYTES))
    }

    /// At most `most_rows` rows, and at least one.
    pub fn next_block(&mut self, most_rows: usize) -> Result<Option<Block>, ReadError> {
        let block = self.read(&self.grammar.clone(), most_rows)?;
        if let Some(block) = &block
            && let Some(header) = &self.header
            && let Some(row) = header.find_repeat(block)
        {
            return Err(self.error(row, 0, Problem::RepeatedHeader));
        }
        Ok(block)
    }

    /// Once there are no more blocks: how many rows at the end had nothing but delimiters, and
    /// were left out. Spreadsheets save those for cells that were once used.
    pub fn bare_rows(&self) -> u64 {
        self.bare_rows
    }

    /// Whether the file ended before the row of column names that it should have.
    pub fn lacks_header(&self) -> bool {
        self.lacks_header
    }

    /// For a comparison with the general scanner.
    #[cfg(test)]
    pub(super) fn without_regular_rows(mut self) -> Self {
        self.grammar = Arc::new(Grammar {
            regular: None,
            ..Grammar::of_rows(&self.layout)
        });
        self
    }

    pub(super) fn open_in_pieces(
        input: R,
        layout: Arc<Layout>,
        piece_bytes: usize,
    ) -> Result<Self, ReadError> {
        let grammar = Arc::new(Grammar::of_rows(&layout));
        let mut reader = Self {
            window: Window::new(input, &layout, piece_bytes),
            layout: layout.clone(),
            grammar: grammar.clone(),
            rows_passed: 0,
            line_end: None,
            at_first_row: true,
            header: None,
            lacks_header: false,
            bare_rows: 0,
        };
        reader.window.advance()?;
        if reader
            .window
            .text
            .chars()
            .take(2)
            .any(|first| first == '\0')
        {
            return Err(reader.error(1, 0, Problem::Nul));
        }
        reader.skip(&Grammar::of_titles(&layout), layout.header_rows_to_skip)?;
        (reader.at_first_row, reader.line_end) = (true, None);
        if layout.names_in_first_row {
            reader.read_header(&grammar)?;
        }
        if layout.data_rows_to_skip > 0 {
            reader.at_first_row = false;
            reader.skip(&grammar, layout.data_rows_to_skip)?;
        }
        Ok(reader)
    }

    fn read_header(&mut self, grammar: &Grammar) -> Result<(), ReadError> {
        let Some(names) = self.read(grammar, 1)? else {
            self.lacks_header = true;
            return Ok(());
        };
        let Err((column, problem)) = header::check(&names) else {
            self.header = Header::of(&names);
            return Ok(());
        };
        let row = self.rows_passed;
        // The row may be a title, with the names below it.
        if problem == Problem::NoHeader
            && let Ok(Some(block)) = self.read(grammar, header::MOST_TITLE_ROWS)
            && let Some(row) = header::find_names(&block)
        {
            return Err(self.error(row, 0, Problem::LateHeader(row - 1)));
        }
        Err(self.error(row, column, problem))
    }

    fn skip(&mut self, grammar: &Grammar, mut rows: usize) -> Result<(), ReadError> {
        while rows > 0
            && let Some(block) = self.read(grammar, rows)?
        {
            rows -= block.rows();
        }
        Ok(())
    }

    fn read(&mut self, grammar: &Grammar, most_rows: usize) -> Result<Option<Block>, ReadError> {
        let most_rows = most_rows.min(MOST_FIELDS / grammar.fields.len()).max(1);
        loop {
            let fields = match self.scan_regular(grammar, most_rows) {
                Some(fields) => fields,
                None => self.scan(grammar, most_rows)?,
            };
            let block = Block {
                layout: self.layout.clone(),
                text: self.window.text.clone(),
                fields,
            };
            if block.rows() > 0 {
                return Ok(Some(block));
            }
            if self.window.complete {
                return Ok(None);
            }
            self.window.advance()?;
        }
    }

    /// As `scan`, if the rows are regular and nothing before them bears on their meaning.
    fn scan_regular(&mut self, grammar: &Grammar, most_rows: usize) -> Option<Fields> {
        let (text, start) = (self.window.text.as_bytes(), self.window.position);
        let is_settled = !self.at_first_row && self.bare_rows == 0;
        let regular = grammar.regular.as_ref().filter(|_| is_settled)?;
        let rows = regular.scan(text, start, self.line_end?, most_rows)?;
        let first = self.rows_passed + 1;
        self.window.position = rows.end();
        self.rows_passed += rows.count() as u64;
        Some(Fields::Regular(first, rows))
    }

    /// Takes the whole rows that the window holds.
    fn scan(&mut self, grammar: &Grammar, most_rows: usize) -> Result<Fields, ReadError> {
        let text = self.window.text.clone();
        let mut scanner = Scanner::new(grammar, &text, self.window.complete, self.line_end);
        let content_end = scanner.content_end();
        let columns = grammar.fields.len();
        let unread = &text.as_bytes()[self.window.position..];
        let has_stray_quotes = self.layout.qualifier.is_none()
            && self.layout.dialect.is_none()
            && memchr::memchr(b'"', unread).is_some();
        let mut spans = Vec::with_capacity((most_rows * columns).min(unread.len() / 4));
        let mut rows = Vec::with_capacity(spans.capacity() / columns);
        while rows.len() < most_rows && self.window.position < content_end {
            let start = self.window.position;
            if let Some(next) = scanner.after_blank_line(start) {
                self.pass_row(next);
                continue;
            }
            let before = spans.len();
            let scanned = scanner.row(start, &mut spans);
            let fields = spans.len() - before;
            let Some(extent) = self.judge(scanned, fields, grammar, scanner.line_end)? else {
                spans.truncate(before);
                break;
            };
            self.at_first_row = false;
            if fields == columns && grammar.bare_length == Some(extent.end - start) {
                spans.truncate(before);
                self.bare_rows += 1;
                self.pass_row(extent.next);
                continue;
            }
            if self.bare_rows > 0 {
                spans.truncate(before);
                self.release_bare_rows(&mut rows, most_rows);
                spans.resize(rows.len() * columns, Span::default());
                continue;
            }
            if has_stray_quotes
                && let Some(column) = self.split_quotation(&spans[before..], columns)
            {
                return Err(self.error(self.rows_passed + 1, column, Problem::SplitQuotation));
            }
            spans.resize(before + columns, Span::default());
            self.pass_row(extent.next);
            rows.push(Row {
                number: self.rows_passed,
                text: start..extent.end,
            });
        }
        self.line_end = scanner.line_end;
        if rows.is_empty() && text.len() - self.window.position > MAX_ROW_BYTES {
            return Err(self.error(self.rows_passed + 1, 0, Problem::TooLong));
        }
        Ok(Fields::Scanned(rows, spans))
    }

    fn pass_row(&mut self, next: usize) {
        self.window.position = next;
        self.rows_passed += 1;
    }

    #[cold]
    fn release_bare_rows(&mut self, rows: &mut Vec<Row>, most_rows: usize) {
        while self.bare_rows > 0 && rows.len() < most_rows {
            self.bare_rows -= 1;
            let number = self.rows_passed - self.bare_rows;
            rows.push(Row { number, text: 0..0 });
        }
    }

    /// The field that opens a quotation and does not close it, in a row with too few or too many
    /// fields. A spreadsheet quotes only the values that need it, so such a row may be a file's first.
    fn split_quotation(&self, spans: &[Span], declared: usize) -> Option<usize> {
        let value = |span: &Span| span.of(&self.window.text);
        let is_open = |text: &str| text.starts_with('"') && text.matches('"').count() % 2 == 1;
        let column = spans.iter().map(value).position(is_open)?;
        let delimiter = self.layout.columns[declared.checked_sub(2)?].delimiter()?;
        (spans.len() < declared || value(spans.last()?).contains(delimiter)).then_some(column)
    }

    /// Decides whether a scanned row stands, needs more of the file, or is an error.
    #[inline(always)]
    fn judge(
        &self,
        scanned: Result<Extent, Stop>,
        fields: usize,
        grammar: &Grammar,
        usual: Option<LineEnd>,
    ) -> Result<Option<Extent>, ReadError> {
        let window = &self.window;
        let fault_within = |end: usize| window.fault.clone().filter(|_| end == window.text.len());
        let (column, problem) = match scanned {
            Ok(extent) => {
                let short = || self.short_row(extent, fields, grammar.fields.len(), usual);
                match fault_within(extent.next) {
                    Some(fault) => (fields - 1, fault),
                    None => match short() {
                        Some(found) => found,
                        None => return Ok(Some(extent)),
                    },
                }
            }
            Err(Stop::Flaw { at, problem }) => (fields, fault_within(at).unwrap_or(*problem)),
            Err(Stop::Incomplete) => return Ok(None),
        };
        Err(self.error(self.rows_passed + 1, column, problem))
    }

    /// SSIS takes the columns that a row lacks as empty. That stands unless there is a likelier
    /// reason for the lack.
    #[inline(always)]
    fn short_row(
        &self,
        extent: Extent,
        found: usize,
        declared: usize,
        usual: Option<LineEnd>,
    ) -> Option<(usize, Problem)> {
        if found == declared {
            return None;
        }
        if self.layout.dialect.is_some() {
            return Some((found, Problem::TooFewFields));
        }
        let delimiter = self.layout.columns[found - 1].delimiter()?;
        if self.at_first_row && (found == 1 || self.layout.names_in_first_row) {
            let problem = Problem::TooFewColumns {
                delimiter: delimiter.to_owned(),
                found,
                declared,
            };
            return Some((found - 1, problem));
        }
        if extent.end == extent.next {
            return Some((found, Problem::CutOff));
        }
        (extent.line_end != usual).then_some((found, Problem::MixedLineEnds))
    }

    #[cold]
    fn error(&self, row: u64, column: usize, problem: Problem) -> ReadError {
        let columns = &self.layout.columns;
        ReadError::Content {
            row,
            column: columns[column.min(columns.len() - 1)].name.clone(),
            problem,
        }
    }
}
