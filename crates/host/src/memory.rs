//! Memory that a process is done with.

/// Returns the heap's free pages to the system. Windows's heap does that by itself.
pub fn trim_heap() {
    #[cfg(all(unix, target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the standard library cannot trim the heap")]
    // SAFETY: it takes a number, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// For a service that has finished starting. It lets go of what only the start needed: the heap of
/// the argument parser, and the executable's pages, of which those in use come back from the cache.
pub fn shed_start_up_memory() {
    trim_heap();
    #[cfg(unix)]
    if let (Ok(maps), Ok(own)) = (
        std::fs::read_to_string("/proc/self/smaps"),
        std::env::current_exe(),
    ) {
        for pages in unchanged_ranges(&maps, &own.to_string_lossy()) {
            #[expect(unsafe_code, reason = "the standard library cannot unload pages")]
            // SAFETY: the range is read-only and equal to its file, so it reads the same afterwards.
            unsafe {
                libc::madvise(pages.start as _, pages.len(), libc::MADV_DONTNEED);
            }
        }
    }
}

/// The read-only mappings of `file` that have no page of their own, as the loader's relocations do.
#[cfg(unix)]
fn unchanged_ranges(smaps: &str, file: &str) -> Vec<std::ops::Range<usize>> {
    let (mut found, mut candidate) = (Vec::new(), None);
    for line in smaps.lines() {
        let mut words = line.split_ascii_whitespace();
        match (words.next().unwrap_or_default(), words.next()) {
            ("Anonymous:" | "Swap:", Some("0")) => {}
            ("Anonymous:" | "Swap:", _) => candidate = None,
            // A mapping's last line.
            ("VmFlags:", _) => found.extend(candidate.take()),
            (range, Some("r--p" | "r-xp")) if line.ends_with(file) => {
                let address = |text| usize::from_str_radix(text, 16).ok();
                let ends = range.split_once('-');
                candidate = ends.and_then(|(start, end)| Some(address(start)?..address(end)?));
            }
            _ => {}
        }
    }
    found
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_pages_that_equal_the_executable_are_shed() {
        let mapping = |(number, (rights, file, own, swapped))| {
            format!(
                "{number}000-{number}fff {rights} 00000000 fe:00 7   {file}\n\
                 Rss: 8 kB\nAnonymous: {own} kB\nSwap: {swapped} kB\nVmFlags: rd\n"
            )
        };
        let mappings = [
            ("r--p", "/my bin/a", 0, 0),
            ("r-xp", "/my bin/a", 0, 0),
            ("r--p", "/my bin/a", 4, 0),
            ("r--p", "/my bin/a", 0, 4),
            ("rw-p", "/my bin/a", 0, 0),
            ("r-xp", "/lib/b", 0, 0),
            ("r-xp", "", 0, 0),
        ];
        let smaps: String = mappings.into_iter().enumerate().map(mapping).collect();
        assert_eq!(
            unchanged_ranges(&smaps, "/my bin/a"),
            [0..0xfff, 0x1000..0x1fff]
        );
    }
}
