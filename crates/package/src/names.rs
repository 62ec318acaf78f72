//! Windows disregards letter case in file names.

/// Whether two names are one to Windows.
pub fn same_name(left: &str, right: &str) -> bool {
    match left.is_ascii() && right.is_ascii() {
        true => left.eq_ignore_ascii_case(right),
        false => lower_letters(left).eq(lower_letters(right)),
    }
}

/// Equal for names that are the same.
pub(crate) fn key(name: &str) -> String {
    match name.is_ascii() {
        true => name.to_ascii_lowercase(),
        false => lower_letters(name).collect(),
    }
}

fn lower_letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ascii_follows_the_rule_of_all_letters() {
        let names = ["k[", "K[", "\u{212a}[", "k{", "k", "É", "é", "ΑΣ", "ασ"];
        for (left, right) in names.iter().flat_map(|one| names.map(|own| (*one, own))) {
            let is_same = lower_letters(left).eq(lower_letters(right));
            assert_eq!(same_name(left, right), is_same, "{left} {right}");
            assert_eq!(key(left) == key(right), is_same, "{left} {right}");
        }
    }
}
