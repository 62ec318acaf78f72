use super::regular::RegularGrammar;
use super::{Charset, End, Layout};

/// A [`Layout`] in the form that the scanner wants.
pub(super) struct Grammar {
    pub fields: Vec<Field>,
    pub qualifier: Token,
    pub escape: Token,
    /// A delimiter that the last field may not hold.
    pub surplus: Token,
    /// Absent where rows have a fixed width.
    pub row_end: Option<RowEnd>,
    /// The first byte of every token.
    pub needles: Vec<u8>,
    /// How far past a position the scanner may have looked to decide what is there.
    pub lookahead: usize,
    pub charset: Charset,
    /// What a line may hold and still be no row. Absent where an empty line is a row.
    pub blanks: Option<&'static [u8]>,
    /// The length of a row that has only its delimiters, where columns have them.
    pub bare_length: Option<usize>,
    pub regular: Option<RegularGrammar>,
}

pub(super) struct Field {
    /// Empty for the last field, and for one with a width.
    pub delimiter: Token,
    pub width: Option<usize>,
    pub qualified: bool,
    pub last: bool,
    pub may_end_row: bool,
}

/// A row delimiter. Where it ends in a line end, any kind of line end will do.
pub(super) struct RowEnd {
    pub text: Token,
    pub then_line_end: bool,
}

/// Bytes to look for. An empty token is never found.
#[derive(Default)]
pub(super) struct Token(Vec<u8>);

/// Ctrl-Z, with which `copy` and other old programs end a file.
pub(super) const END_OF_FILE_MARK: u8 = 0x1A;

impl Grammar {
    pub fn of_rows(layout: &Layout) -> Self {
        let count = layout.columns.len();
        let fields = layout.columns.iter().enumerate().map(|(index, column)| {
            let last = index + 1 == count;
            let (delimiter, width) = match &column.end {
                End::Delimiter(_) if last => (Token::default(), None),
                End::Delimiter(delimiter) => (Token::new(delimiter), None),
                End::Width(width) => (Token::default(), Some(*width)),
            };
            Field {
                delimiter,
                width,
                qualified: layout.qualifier_of(column).is_some(),
                last,
                may_end_row: last || layout.always_check_for_row_delimiters,
            }
        });
        let qualifier = Token::new(layout.qualifier.as_deref().unwrap_or(""));
        let row_end = layout.row_delimiter().map(RowEnd::new);
        let mut grammar = Self::new(fields.collect(), qualifier, row_end, layout.charset);
        if let Some(dialect) = layout.dialect {
            grammar.escape = Token::new(&String::from_iter(dialect.escape));
            grammar.surplus = Token::new(&dialect.delimiter.to_string());
            for token in [&grammar.escape, &grammar.surplus] {
                grammar.needles.extend(token.0.first());
                grammar.lookahead += token.len();
            }
            grammar.bare_length = None;
        }
        grammar.regular = RegularGrammar::of(&grammar);
        grammar
    }

    /// For the rows that `HeaderRowsToSkip` counts, which have no columns and no qualifiers.
    pub fn of_titles(layout: &Layout) -> Self {
        let field = Field {
            delimiter: Token::default(),
            width: None,
            qualified: false,
            last: true,
            may_end_row: true,
        };
        let row_end = Some(RowEnd::new(&layout.header_row_delimiter));
        Self {
            blanks: layout.dialect.map(|_| &[][..]),
            ..Self::new(vec![field], Token::default(), row_end, layout.charset)
        }
    }

    fn new(
        fields: Vec<Field>,
        qualifier: Token,
        row_end: Option<RowEnd>,
        charset: Charset,
    ) -> Self {
        let delimiters = fields.iter().map(|field| &field.delimiter);
        let tokens = delimiters
            .chain([&qualifier])
            .chain(row_end.as_ref().map(|end| &end.text));
        let first_bytes = tokens.clone().filter_map(|token| token.0.first().copied());
        let mut needles: Vec<u8> = first_bytes.chain(*b"\r\n").collect();
        needles.sort_unstable();
        needles.dedup();
        Self {
            lookahead: tokens.map(Token::len).max().unwrap_or(0) + 2,
            blanks: blanks(&fields, row_end.as_ref()),
            bare_length: bare_length(&fields),
            regular: None,
            fields,
            qualifier,
            escape: Token::default(),
            surplus: Token::default(),
            row_end,
            needles,
            charset,
        }
    }
}

impl RowEnd {
    fn new(delimiter: &str) -> Self {
        let before_line_end = ["\r\n", "\n", "\r"]
            .iter()
            .find_map(|line_end| delimiter.strip_suffix(line_end));
        Self {
            text: Token::new(before_line_end.unwrap_or(delimiter)),
            then_line_end: before_line_end.is_some(),
        }
    }
}

impl Token {
    fn new(text: &str) -> Self {
        Self(text.as_bytes().to_vec())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn is_at(&self, text: &[u8], at: usize) -> bool {
        match self.0.as_slice() {
            [byte] => text.get(at) == Some(byte),
            [] => false,
            bytes => text[at..].starts_with(bytes),
        }
    }
}

fn blanks(fields: &[Field], row_end: Option<&RowEnd>) -> Option<&'static [u8]> {
    let [first, _, ..] = fields else {
        return None;
    };
    if !row_end?.then_line_end {
        return None;
    }
    match first.delimiter.bytes() {
        [b'\r' | b'\n', ..] => None,
        [] | [b' ', ..] => Some(&[]),
        _ => Some(&[b' ', END_OF_FILE_MARK]),
    }
}

fn bare_length(fields: &[Field]) -> Option<usize> {
    let length = fields.iter().map(|field| field.delimiter.len()).sum();
    (length > 0 && fields[0].width.is_none()).then_some(length)
}
