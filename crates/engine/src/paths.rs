//! From the paths that packages hold to the files of this host.

use std::path::{Path, PathBuf};

use package::same_name;

use crate::spellings;
pub use crate::wildcard::matches_pattern;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the file's path is empty; set the connection's ConnectionString")]
    Empty,
    #[error(
        "{0} is a Windows path, and this host is not Windows; say where it is with the worker's \
         PathMap setting, as in D:\\Data=/srv/data"
    )]
    Unmapped(String),
    #[error(
        "{0} is a relative path, and an execution has no folder of its own to start from; give \
         the full path, or map it with the worker's PathMap setting"
    )]
    Relative(String),
    #[error(
        "{} and {} differ only in letter case, and the package could mean either; rename one",
        .0.display(), .1.display()
    )]
    Ambiguous(PathBuf, PathBuf),
}

pub const SEPARATORS: [char; 2] = ['\\', '/'];

/// Where a file is, or is to be created. The longest prefix in `map` wins.
pub fn local_path(map: &[(String, PathBuf)], written: &str) -> Result<PathBuf, PathError> {
    let written = written.trim();
    if written.is_empty() {
        return Err(PathError::Empty);
    }
    if let Some((folder, rest)) = mapped(map, written) {
        return find(folder, &rest);
    }
    if cfg!(windows) && Path::new(written).is_absolute() {
        Ok(written.into())
    } else if cfg!(not(windows)) && written.starts_with('/') {
        // A local folder from a parameter is often joined to a file's name with a backslash.
        let names: Vec<_> = names_in(written).collect();
        find(Path::new("/"), &names)
    } else if cfg!(not(windows)) && is_of_windows(written) {
        Err(PathError::Unmapped(written.to_owned()))
    } else {
        Err(PathError::Relative(written.to_owned()))
    }
}

/// The folder of the longest prefix in `map` that fits, and the names that follow that prefix.
pub fn mapped<'a, 'b>(
    map: &'a [(String, PathBuf)],
    written: &'b str,
) -> Option<(&'a Path, Vec<&'b str>)> {
    let parts = parts_of(written);
    let matches = map.iter().filter_map(|(prefix, folder)| {
        let prefix = parts_of(prefix.trim());
        let (head, rest) = parts.split_at_checked(prefix.len())?;
        let same = head.iter().zip(&prefix).all(|(a, b)| same_name(a, b));
        (same && !rest.contains(&"..")).then_some((folder, rest))
    });
    let (folder, rest) = matches.min_by_key(|(_, rest)| rest.len())?;
    Some((folder, rest.to_vec()))
}

/// Whether it starts as only a Windows path does.
pub fn is_of_windows(written: &str) -> bool {
    written.starts_with('\\') || has_drive(written)
}

/// The kind of root, and then the names, with `..` resolved by the text alone as Windows does.
fn parts_of(path: &str) -> Vec<&str> {
    let long_form = path.strip_prefix(r"\\?\");
    let (root, path) = match long_form.map(|rest| (rest, rest.strip_prefix(r"UNC\"))) {
        Some((_, Some(share))) => (r"\\", share),
        Some((rest, None)) => ("", rest),
        None => match path.len() - path.trim_start_matches(SEPARATORS).len() {
            0 => ("", path),
            1 => (r"\", path),
            _ => (r"\\", path),
        },
    };
    let fixed = if has_drive(path) { 2 } else { 1 };
    let mut parts = vec![root];
    for name in names_in(path) {
        if name == ".." && parts.len() > fixed && parts.last() != Some(&"..") {
            parts.pop();
        } else {
            parts.push(name);
        }
    }
    parts
}

fn names_in(path: &str) -> impl Iterator<Item = &str> {
    let names = path.split(SEPARATORS);
    names.filter(|name| !matches!(*name, "" | "."))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Takes each name as it is spelled on disk, or as it is written where nothing has that name.
pub fn find(folder: &Path, names: &[&str]) -> Result<PathBuf, PathError> {
    let mut path = folder.to_owned();
    for name in names {
        let exact = path.join(name);
        // Windows finds a name in any letter case itself.
        if cfg!(windows) || exact.symlink_metadata().is_ok() {
            path = exact;
            continue;
        }
        let mut alike = spellings::of(&path, name).into_iter();
        path = match (alike.next(), alike.next()) {
            (Some(one), Some(other)) => return Err(PathError::Ambiguous(one, other)),
            (found, _) => found.unwrap_or(exact),
        };
    }
    Ok(path)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    fn mapped(written: &str) -> Result<PathBuf, PathError> {
        let map = [
            (r"D:\Data\", "/absent/data"),
            (r"d:\data\Année", "/absent/year"),
            (r"\\nas\etl", "/absent/etl"),
            (r"E:", "/absent/e"),
            (r"feeds", "/absent/feeds"),
        ];
        let map = map.map(|(prefix, folder)| (prefix.to_owned(), folder.into()));
        local_path(&map, written)
    }

    #[test]
    fn the_longest_prefix_is_replaced() {
        for (written, expected) in [
            (r"d:\DATA\In\a.csv", "/absent/data/In/a.csv"),
            (r"D:/Data//a.csv ", "/absent/data/a.csv"),
            (r"D:\Data\ANNÉE\a.csv", "/absent/year/a.csv"),
            (r"D:\Other\..\Data\.\a.csv", "/absent/data/a.csv"),
            (r"\\NAS\etl\a.csv", "/absent/etl/a.csv"),
            (r"\\?\UNC\nas\etl\a.csv", "/absent/etl/a.csv"),
            (r"\\?\E:\a.csv", "/absent/e/a.csv"),
            (r"feeds\a.csv", "/absent/feeds/a.csv"),
            (r"/absent/out\a.csv", "/absent/out/a.csv"),
            (r"/nas/etl/a.csv", "/nas/etl/a.csv"),
        ] {
            assert_eq!(mapped(written), Ok(expected.into()), "{written}");
        }
    }

    #[test]
    fn a_path_that_means_nothing_here_is_refused() {
        for written in [
            r"D:\Database\a.csv",
            r"D:\Data\..\a.csv",
            r"E:\..\a.csv",
            r"\\other\etl\a.csv",
            r"\a.csv",
        ] {
            assert_eq!(mapped(written), Err(PathError::Unmapped(written.into())));
        }
        assert_eq!(mapped("a.csv"), Err(PathError::Relative("a.csv".into())));
        assert_eq!(mapped(" "), Err(PathError::Empty));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn names_are_found_in_any_letter_case_unless_two_fit() {
        let folder = tempfile::tempdir().unwrap();
        let inner = folder.path().join("Input");
        fs::create_dir(&inner).unwrap();
        for name in ["Sales.CSV", "twin.csv", "Twin.csv"] {
            fs::write(inner.join(name), "").unwrap();
        }
        let map = [("C:".to_owned(), folder.path().to_owned())];
        let find = |written| local_path(&map, written);
        assert_eq!(find(r"C:\INPUT\sales.csv"), Ok(inner.join("Sales.CSV")));
        assert_eq!(find(r"C:\input\New.csv"), Ok(inner.join("New.csv")));
        assert_eq!(find(r"C:\input\Twin.csv"), Ok(inner.join("Twin.csv")));
        let twins = find(r"C:\input\TWIN.csv");
        assert!(matches!(twins, Err(PathError::Ambiguous(..))), "{twins:?}");
    }
}
