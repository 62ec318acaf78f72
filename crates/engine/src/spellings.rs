//! The ways in which a folder spells a name.
//!
//! To learn that a name is new in every letter case takes a listing, so a loop that fills a folder
//! would list it again for each file. A folder that is listed often is indexed instead, and the
//! host's notices keep the index exact.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use host::Arrivals;
use package::same_name;

/// A folder with fewer names is listed about as fast as it is asked for notices.
const LEAST_NAMES: usize = 64;
/// How many listings of large folders pay for an index. Closing its notices takes milliseconds.
const LISTINGS_FOR_AN_INDEX: u32 = 64;
const MOST_INDEXES: usize = 8;

/// Facts of the host, and of no one execution.
static FOLDERS: Mutex<Folders> = Mutex::new(Folders::NONE);

struct Folders {
    /// The oldest is first.
    indexes: Vec<Index>,
    listings: u32,
}

struct Index {
    folder: PathBuf,
    arrivals: Arrivals,
    /// By the name in lower case. Some may have gone since.
    spellings: HashMap<String, Vec<OsString>>,
}

/// What the folder holds under this name, in any letter case.
pub fn of(folder: &Path, name: &str) -> Vec<PathBuf> {
    look_up(&FOLDERS, folder, name)
}

/// For the end of an execution, which must leave nothing open.
pub fn forget() {
    *host::lock(&FOLDERS) = Folders::NONE;
}

fn look_up(folders: &Mutex<Folders>, folder: &Path, name: &str) -> Vec<PathBuf> {
    if let Some(found) = host::lock(folders).indexed(folder, name) {
        return found;
    }
    let mut count = 0;
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = all.map(|entry| entry.file_name()).inspect(|_| count += 1);
    let alike = names.filter(|own| same_name(&own.to_string_lossy(), name));
    let found = alike.map(|own| folder.join(own)).collect();
    if count >= LEAST_NAMES {
        host::lock(folders).count_listing(folder);
    }
    found
}

impl Folders {
    const NONE: Self = Self {
        indexes: Vec::new(),
        listings: 0,
    };

    fn indexed(&mut self, folder: &Path, name: &str) -> Option<Vec<PathBuf>> {
        let at = self.indexes.iter().position(|own| own.folder == folder)?;
        let index = &mut self.indexes[at];
        let Some(arrived) = index.arrivals.take(folder) else {
            self.indexes.remove(at);
            return None;
        };
        arrived.into_iter().for_each(|name| index.add(name));
        let spellings = index.spellings.get(&folded(name)).into_iter().flatten();
        let paths = spellings.map(|own| folder.join(own));
        Some(paths.filter(|own| own.symlink_metadata().is_ok()).collect())
    }

    fn count_listing(&mut self, folder: &Path) {
        self.listings += 1;
        if self.listings == LISTINGS_FOR_AN_INDEX {
            self.listings = 0;
            self.indexes.extend(Index::new(folder));
            if self.indexes.len() > MOST_INDEXES {
                self.indexes.remove(0);
            }
        }
    }
}

impl Index {
    /// The notices begin before the listing, so that no name comes between them.
    fn new(folder: &Path) -> Option<Self> {
        let mut index = Self {
            folder: folder.to_owned(),
            arrivals: Arrivals::watch(folder)?,
            spellings: HashMap::new(),
        };
        for entry in fs::read_dir(folder).ok()? {
            index.add(entry.ok()?.file_name());
        }
        Some(index)
    }

    fn add(&mut self, name: OsString) {
        let known = self.spellings.entry(folded(&name.to_string_lossy()));
        let known = known.or_default();
        if !known.contains(&name) {
            known.push(name);
        }
    }
}

/// Equal where [`same_name`] holds.
fn folded(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use super::*;

    /// Gives whether it has an index, which depends on the file system.
    fn fill(folders: &Mutex<Folders>, folder: &Path) -> bool {
        fs::create_dir(folder).unwrap();
        for number in 0..200 {
            let name = format!("Été {number}");
            assert_eq!(look_up(folders, folder, &name), [] as [PathBuf; 0]);
            fs::write(folder.join(name), "").unwrap();
        }
        host::lock(folders).indexes.len() == 1
    }

    #[test]
    fn an_index_follows_every_change_to_its_folder() {
        let (top, folders) = (tempfile::tempdir().unwrap(), Mutex::new(Folders::NONE));
        let folder = top.path().join("folder");
        assert_eq!(fill(&folders, &folder), Arrivals::watch(&folder).is_some());
        let check = |name, expected: &[&str]| {
            let mut found = look_up(&folders, &folder, name);
            found.sort();
            let expected: Vec<_> = expected.iter().map(|own| folder.join(own)).collect();
            assert_eq!(found, expected);
        };
        check("éTÉ 3", &["Été 3"]);
        check("éTÉ 199", &["Été 199"]);
        fs::write(folder.join("été 3"), "").unwrap();
        check("ÉTÉ 3", &["Été 3", "été 3"]);
        fs::rename(folder.join("Été 3"), folder.join("Moved")).unwrap();
        check("ÉTÉ 3", &["été 3"]);
        check("moved", &["Moved"]);
        fs::rename(&folder, top.path().join("old")).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("Fresh"), "").unwrap();
        check("fresh", &["Fresh"]);
    }

    /// The new one often gets the number of the old.
    #[test]
    fn a_folder_that_is_made_again_is_listed_again() {
        let (top, folders) = (tempfile::tempdir().unwrap(), Mutex::new(Folders::NONE));
        let folder = top.path().join("folder");
        fill(&folders, &folder);
        fs::remove_dir_all(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("Fresh"), "").unwrap();
        assert_eq!(look_up(&folders, &folder, "fresh"), [folder.join("Fresh")]);
    }
}
