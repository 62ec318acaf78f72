//! The patterns of `LIKE` and `PATINDEX`.

use super::collation::{compare_text, fold};

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Anything,
    AnyOne,
    One(char),
    Set {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern(Vec<Piece>);

impl Pattern {
    /// One with an open bracket or an escape at its end matches nothing.
    pub fn new(pattern: &str, escape: Option<char>) -> Self {
        let nothing = || Piece::Set {
            negated: false,
            ranges: Vec::new(),
        };
        let mut characters = pattern.chars();
        let mut pieces = Vec::new();
        while let Some(character) = characters.next() {
            pieces.push(match character {
                _ if Some(character) == escape => characters
                    .next()
                    .map_or_else(nothing, |next| Piece::One(fold(next))),
                '%' => Piece::Anything,
                '_' => Piece::AnyOne,
                '[' => set(&mut characters, escape).unwrap_or_else(nothing),
                _ => Piece::One(fold(character)),
            });
        }
        Self(pieces)
    }

    pub fn matches(&self, text: &str, ignores_trailing_spaces: bool) -> bool {
        matches(&self.0, text, ignores_trailing_spaces)
    }

    /// The byte at which what follows a leading `%` first matches.
    pub fn find(&self, text: &str) -> Option<usize> {
        let leading = self
            .0
            .iter()
            .take_while(|piece| **piece == Piece::Anything)
            .count();
        if !self.matches(text, false) {
            return None;
        }
        let mut starts = text.char_indices().map(|(start, _)| start);
        Some(
            starts
                .find(|start| leading == 0 || matches(&self.0[leading..], &text[*start..], false))
                .unwrap_or(0),
        )
    }
}

fn set(characters: &mut std::str::Chars<'_>, escape: Option<char>) -> Option<Piece> {
    let negated = characters.as_str().starts_with('^');
    if negated {
        characters.next();
    }
    let mut ranges = Vec::new();
    loop {
        let low = match characters.next()? {
            ']' => return Some(Piece::Set { negated, ranges }),
            character if Some(character) == escape => characters.next()?,
            character => character,
        };
        let is_range =
            characters.as_str().starts_with('-') && !characters.as_str().starts_with("-]");
        ranges.push((low, if is_range { characters.nth(1)? } else { low }));
    }
}

fn accepts(piece: &Piece, character: char) -> bool {
    let in_order = |low: char, high: char| {
        compare_text(low.encode_utf8(&mut [0; 4]), high.encode_utf8(&mut [0; 4])).is_le()
    };
    match piece {
        Piece::Anything | Piece::AnyOne => true,
        Piece::One(wanted) => *wanted == fold(character),
        Piece::Set { negated, ranges } => {
            *negated
                != ranges
                    .iter()
                    .any(|(low, high)| in_order(*low, character) && in_order(character, *high))
        }
    }
}

/// Only the last `%` is ever gone back to, so the time is at most the product of the lengths.
fn matches(pieces: &[Piece], text: &str, ignores_trailing_spaces: bool) -> bool {
    let (mut place, mut rest) = (0, text.chars());
    let mut last_wildcard = None;
    loop {
        match pieces.get(place) {
            Some(Piece::Anything) if place + 1 == pieces.len() => return true,
            Some(Piece::Anything) => last_wildcard = Some((place, rest.clone())),
            Some(piece)
                if rest
                    .next()
                    .is_some_and(|character| accepts(piece, character)) => {}
            None if rest.all(|character| ignores_trailing_spaces && character == ' ') => {
                return true;
            }
            _ => {
                let Some((wildcard, resume)) = &mut last_wildcard else {
                    return false;
                };
                if resume.next().is_none() {
                    return false;
                }
                if let Some(&Piece::One(wanted)) = pieces.get(*wildcard + 1) {
                    let ahead = resume.as_str();
                    let Some(start) = ahead.find(|character| fold(character) == wanted) else {
                        return false;
                    };
                    *resume = ahead[start..].chars();
                }
                (place, rest) = (*wildcard, resume.clone());
            }
        }
        place += 1;
    }
}
