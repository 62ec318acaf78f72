//! Cell addresses.

use std::fmt;

pub const MOST_ROWS: u64 = 1 << 20;
pub const LAST_ROW: u32 = MOST_ROWS as u32 - 1;
pub const LAST_COLUMN: u32 = (1 << 14) - 1;

/// Counted from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

/// A block of cells, with both corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub first: Position,
    pub last: Position,
}

const END: Position = Position {
    row: LAST_ROW,
    column: LAST_COLUMN,
};

impl Position {
    /// Reads `B7` or `$B$7`. A part that is left out, as in `B` or `7`, is that of `default`.
    pub fn parse(text: &str, default: Self) -> Option<Self> {
        let text = text.replace('$', "");
        let digits = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let letters = &text[..text.len() - digits.len()];
        if text.is_empty() || letters.len() > 3 {
            return None;
        }
        let add =
            |column: u32, letter: u8| column * 26 + u32::from(letter.to_ascii_uppercase() - b'@');
        let column = letters.bytes().fold(0, add).checked_sub(1);
        let position = Self {
            row: match digits {
                "" => default.row,
                _ => digits.parse::<u32>().ok()?.checked_sub(1)?,
            },
            column: column.unwrap_or(default.column),
        };
        Area::SHEET.holds(position).then_some(position)
    }

    fn letters(self) -> impl fmt::Display {
        fn write(rest: u32, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            if rest >= 26 {
                write(rest / 26 - 1, formatter)?;
            }
            fmt::Write::write_char(formatter, char::from(b'A' + (rest % 26) as u8))
        }
        fmt::from_fn(move |formatter| write(self.column, formatter))
    }
}

impl Area {
    pub const SHEET: Self = Self {
        first: Position { row: 0, column: 0 },
        last: END,
    };

    /// Reads `A1:C9`, `A3:C`, `A:C` or `B7`.
    pub fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        let first = Position::parse(first, Position::default())?;
        let last = Position::parse(last, END)?;
        Some(Self::of(first).including(last))
    }

    pub fn of(cell: Position) -> Self {
        Self {
            first: cell,
            last: cell,
        }
    }

    pub fn including(self, cell: Position) -> Self {
        let corner = |own: Position, pick: fn(u32, u32) -> u32| Position {
            row: pick(own.row, cell.row),
            column: pick(own.column, cell.column),
        };
        Self {
            first: corner(self.first, u32::min),
            last: corner(self.last, u32::max),
        }
    }

    pub fn holds(self, cell: Position) -> bool {
        self.including(cell) == self
    }

    pub fn overlaps(self, other: Self) -> bool {
        let precedes =
            |a: Self, b: Self| a.last.row < b.first.row || a.last.column < b.first.column;
        !precedes(self, other) && !precedes(other, self)
    }

    /// As the definition of a name has it.
    pub fn reference(self, sheet: &str) -> String {
        let fixed = |cell: Position| format!("${}${}", cell.letters(), cell.row + 1);
        let sheet = sheet.replace('\'', "''");
        format!("'{sheet}'!{}:{}", fixed(self.first), fixed(self.last))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.letters(), self.row + 1)
    }
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.first, self.last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_in_every_form() {
        for (text, expected) in [
            ("A1:C9", Some("A1:C9")),
            ("$z$2:$AA$3", Some("Z2:AA3")),
            ("C9:A1", Some("A1:C9")),
            ("B3:D", Some("B3:D1048576")),
            ("B:XFD", Some("B1:XFD1048576")),
            ("2:3", Some("A2:XFD3")),
            ("B7", Some("B7:B7")),
            ("A0", None),
            ("XFE1", None),
            ("A1:", None),
            ("A1,B2", None),
        ] {
            let area = Area::parse(text).map(|area| area.to_string());
            assert_eq!(area.as_deref(), expected, "{text}");
        }
    }
}
