use std::ops::Range;

use encoding_rs::Encoding;
use memchr::{memchr2, memchr3, memmem};

use super::grammar::{END_OF_FILE_MARK, Field, Grammar};
use super::marks::Marks;
use super::problem::Problem;

/// Finds the fields of one row after another in decoded text.
pub(super) struct Scanner<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    bytes: &'a [u8],
    /// Whether the file ends where the text does.
    complete: bool,
    marks: Marks<'a>,
    /// Text that is known to be ASCII, in which no line or row ends.
    simple: Range<usize>,
    /// How the file's first row ended. A lone CR or LF of another kind may be part of a value.
    pub line_end: Option<LineEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineEnd {
    CrLf,
    Lf,
    Cr,
}

/// Where a field's value is, without its qualifiers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    /// Whether it holds doubled qualifiers.
    pub escaped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Where the row's delimiter starts.
    pub end: usize,
    /// Where the next row starts.
    pub next: usize,
    pub line_end: Option<LineEnd>,
}

pub(super) enum Stop {
    /// More of the file is needed to tell.
    Incomplete,
    Flaw {
        at: usize,
        problem: Box<Problem>,
    },
}

/// What follows a field.
enum After {
    Field(usize),
    Row(Extent),
}

impl<'a> Scanner<'a> {
    pub fn new(
        grammar: &'a Grammar,
        text: &'a str,
        complete: bool,
        line_end: Option<LineEnd>,
    ) -> Self {
        Self {
            grammar,
            text,
            bytes: text.as_bytes(),
            complete,
            marks: Marks::new(text.as_bytes(), &grammar.needles),
            simple: 0..0,
            line_end,
        }
    }

    /// Where the line ends at the end of the text begin.
    pub fn content_end(&self) -> usize {
        let trailing = ['\r', '\n', char::from(END_OF_FILE_MARK)];
        self.text.trim_end_matches(trailing).len()
    }

    /// The start of the next line, if the one at `start` holds no row.
    pub fn after_blank_line(&self, start: usize) -> Option<usize> {
        let blanks = self.grammar.blanks?;
        let rest = self.bytes[start..].iter();
        let end = start + rest.take_while(|byte| blanks.contains(byte)).count();
        let next = match self.line_end_at(end) {
            Some((_, next)) => next,
            None if end == self.bytes.len() => end,
            None => return None,
        };
        self.is_certain(next).then_some(next)
    }

    /// Adds the fields that the row has. On a stop, those added are the ones before the trouble.
    pub fn row(&mut self, start: usize, spans: &mut Vec<Span>) -> Result<Extent, Stop> {
        match self.fields(start, spans) {
            Ok(extent) if self.is_certain(extent.next) => {
                self.line_end = self.line_end.or(extent.line_end);
                Ok(extent)
            }
            Err(Stop::Flaw { at, problem }) if self.is_certain(at) => {
                Err(Stop::Flaw { at, problem })
            }
            _ => Err(Stop::Incomplete),
        }
    }

    /// Near the end of a piece of the file, a token may be only partly there.
    fn is_certain(&self, at: usize) -> bool {
        self.complete || at + self.grammar.lookahead < self.bytes.len()
    }

    fn fields(&mut self, start: usize, spans: &mut Vec<Span>) -> Result<Extent, Stop> {
        let grammar = self.grammar;
        let mut at = start;
        for field in &grammar.fields {
            let (span, after) = match field.width {
                Some(width) => self.fixed(field, at, width)?,
                None if field.qualified && grammar.qualifier.is_at(self.bytes, at) => {
                    self.qualified(field, at)?
                }
                None => self.plain(field, at)?,
            };
            spans.push(span);
            match after {
                After::Field(next) => at = next,
                After::Row(extent) => return Ok(extent),
            }
        }
        Ok(Extent::undelimited(at))
    }

    #[inline(always)]
    fn plain(&mut self, field: &Field, start: usize) -> Result<(Span, After), Stop> {
        if field.qualified && self.bytes.get(start) == Some(&b' ') {
            self.refuse_padded_qualifier(field, start)?;
        }
        let mut from = start;
        while let Some(at) = self.marks.next(from) {
            if field.delimiter.is_at(self.bytes, at) {
                let after = After::Field(at + field.delimiter.len());
                return Ok((Span::new(start, at), after));
            }
            if field.may_end_row
                && let Some(extent) = self.row_end_at(at)
                && self.ends_plain_field(field, extent)?
            {
                return Ok((Span::new(start, at), After::Row(extent)));
            }
            from = self.after_other_mark(at)?;
        }
        let end = self.bytes.len();
        Ok((Span::new(start, end), After::Row(Extent::undelimited(end))))
    }

    #[inline(always)]
    fn after_other_mark(&self, at: usize) -> Result<usize, Stop> {
        let Grammar {
            escape, surplus, ..
        } = self.grammar;
        if surplus.is_at(self.bytes, at) {
            return Err(flaw(at, Problem::TooManyFields));
        }
        let escaped = escape.is_at(self.bytes, at).then_some(escape.len());
        Ok(at + escaped.unwrap_or(0) + 1)
    }

    #[inline(always)]
    fn qualified(&mut self, field: &Field, opening: usize) -> Result<(Span, After), Stop> {
        let qualifier = &self.grammar.qualifier;
        let start = opening + qualifier.len();
        let mut from = start;
        let mut escaped = false;
        while let Some(at) = self.marks.next(from) {
            if !qualifier.is_at(self.bytes, at) {
                from = at + 1;
                continue;
            }
            from = at + qualifier.len();
            if qualifier.is_at(self.bytes, from) {
                from += qualifier.len();
                escaped = true;
                continue;
            }
            let span = Span {
                escaped,
                ..Span::new(start, at)
            };
            return Ok((span, self.after_qualifier(field, from)?));
        }
        Err(flaw(self.bytes.len(), Problem::Unclosed))
    }

    #[inline(always)]
    fn after_qualifier(&self, field: &Field, at: usize) -> Result<After, Stop> {
        if field.delimiter.is_at(self.bytes, at) {
            return Ok(After::Field(at + field.delimiter.len()));
        }
        match self.row_end_at(at) {
            Some(extent) if field.may_end_row => Ok(After::Row(extent)),
            _ if at == self.bytes.len() => Ok(After::Row(Extent::undelimited(at))),
            _ => Err(flaw(at, Problem::TextAfterQualifier)),
        }
    }

    #[inline(always)]
    fn fixed(&mut self, field: &Field, start: usize, width: usize) -> Result<(Span, After), Stop> {
        if !self.simple.contains(&start) {
            self.simple = start..start + self.simple_length(start, width);
        }
        let end = start + width;
        if end <= self.simple.end {
            return Ok((Span::new(start, end), After::Field(end)));
        }
        self.fixed_by_characters(field, start, width)
    }

    fn simple_length(&self, start: usize, width: usize) -> usize {
        /// Keeps the work for a block of a few rows small.
        const MOST_BEYOND_FIELD: usize = 1024;
        let rest = &self.bytes[start..self.bytes.len().min(start + width + MOST_BEYOND_FIELD)];
        let row_end = self.grammar.row_end.as_ref();
        let row_end = row_end.and_then(|end| end.text.bytes().first());
        let end = memchr3(b'\r', b'\n', *row_end.unwrap_or(&b'\n'), rest);
        Encoding::ascii_valid_up_to(&rest[..end.unwrap_or(rest.len())])
    }

    fn fixed_by_characters(
        &self,
        field: &Field,
        start: usize,
        width: usize,
    ) -> Result<(Span, After), Stop> {
        let mut used = 0;
        let mut at = start;
        for character in self.text[start..].chars() {
            if used >= width {
                break;
            }
            if field.may_end_row
                && let Some(extent) = self.row_end_at(at)
            {
                return Ok((Span::new(start, at), After::Row(extent)));
            }
            used += self.grammar.charset.width(character);
            at += character.len_utf8();
        }
        if used > width {
            return Err(flaw(at, Problem::SplitCharacter));
        }
        if self.grammar.row_end.is_none() {
            self.refuse_line_end(field, start, at)?;
        }
        // A fixed-width file has no row delimiter, so its authors declare a column for the line end.
        let lacks_only_line_end = field.last && used == 0 && width <= 2;
        if used < width && !lacks_only_line_end {
            return Err(flaw(at, Problem::CutOff));
        }
        Ok((Span::new(start, at), After::Field(at)))
    }

    /// Once a line is shorter or longer than declared, every later column would be shifted.
    fn refuse_line_end(&self, field: &Field, start: usize, end: usize) -> Result<(), Stop> {
        let mut value = &self.text[start..end];
        if field.last {
            value = value.strip_suffix('\n').unwrap_or(value);
            value = value.strip_suffix('\r').unwrap_or(value);
        }
        match memchr2(b'\r', b'\n', value.as_bytes()) {
            Some(_) => Err(flaw(end, Problem::LineEndInFixedRow)),
            None => Ok(()),
        }
    }

    #[cold]
    fn refuse_padded_qualifier(&self, field: &Field, start: usize) -> Result<(), Stop> {
        let mut at = start;
        while self.bytes.get(at) == Some(&b' ') && !field.delimiter.is_at(self.bytes, at) {
            at += 1;
        }
        if self.grammar.qualifier.is_at(self.bytes, at) {
            return Err(flaw(at, Problem::SpaceBeforeQualifier));
        }
        Ok(())
    }

    #[inline(always)]
    fn row_end_at(&self, end: usize) -> Option<Extent> {
        let row_end = self.grammar.row_end.as_ref()?;
        let after = end + row_end.text.len();
        if after > end && !row_end.text.is_at(self.bytes, end) {
            return None;
        }
        let (line_end, next) = if !row_end.then_line_end || after == self.bytes.len() {
            (None, after)
        } else {
            let (line_end, next) = self.line_end_at(after)?;
            (Some(line_end), next)
        };
        Some(Extent {
            end,
            next,
            line_end,
        })
    }

    #[inline(always)]
    fn line_end_at(&self, at: usize) -> Option<(LineEnd, usize)> {
        match self.bytes[at..] {
            [b'\r', b'\n', ..] => Some((LineEnd::CrLf, at + 2)),
            [b'\n', ..] => Some((LineEnd::Lf, at + 1)),
            [b'\r', ..] => Some((LineEnd::Cr, at + 1)),
            _ => None,
        }
    }

    /// A lone CR or LF of another kind than the file's is data, as in SSIS, unless it parts one
    /// whole row from another, as where two programs wrote to one file.
    #[inline(always)]
    fn ends_plain_field(&self, field: &Field, extent: Extent) -> Result<bool, Stop> {
        match (extent.line_end, self.line_end) {
            (Some(found), Some(usual)) if found != usual && found != LineEnd::CrLf => {
                Ok(field.last && self.row_follows(extent.next)?)
            }
            _ => Ok(true),
        }
    }

    #[cold]
    fn row_follows(&self, start: usize) -> Result<bool, Stop> {
        /// Enough for any blank lines that people leave, and keeps the search linear.
        const MOST_BLANK_LINES: usize = 64;
        let stray = self.bytes[start - 1];
        let repeats = self.bytes[start..].iter().take(MOST_BLANK_LINES);
        let rest = &self.bytes[start + repeats.take_while(|&&byte| byte == stray).count()..];
        let mut line = match memchr2(b'\r', b'\n', rest) {
            Some(end) => &rest[..end],
            None if self.complete && rest.is_empty() => return Ok(true),
            None if self.complete => rest,
            None => return Err(Stop::Incomplete),
        };
        let qualifier = self.grammar.qualifier.bytes();
        if !qualifier.is_empty() && memmem::find(line, qualifier).is_some() {
            return Ok(true);
        }
        for field in &self.grammar.fields {
            let Some(at) = memmem::find(line, field.delimiter.bytes()) else {
                return Ok(false);
            };
            line = &line[at + field.delimiter.len()..];
        }
        Ok(true)
    }
}

impl Span {
    #[inline(always)]
    pub fn of(self, text: &str) -> &str {
        &text[self.range()]
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The reader never holds as much as 4 GiB.
    fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            escaped: false,
        }
    }
}

impl Extent {
    fn undelimited(end: usize) -> Self {
        Self {
            end,
            next: end,
            line_end: None,
        }
    }
}

#[cold]
fn flaw(at: usize, problem: Problem) -> Stop {
    Stop::Flaw {
        at,
        problem: Box::new(problem),
    }
}
