//! Reads the pattern, and the files that it names.

use super::failure::Failure;
use crate::files::{self, Files};
use crate::lang::{self, limits};
use crate::sources::Sources;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The text of a file, or of standard input for `-`.
pub fn read_text(path: &str) -> Result<String, Failure> {
    let bytes = if path == "-" { read_all(io::stdin(), path) } else { read(Path::new(path)) }?;
    Ok(files::decode(&bytes).into_owned())
}

/// The files that a pattern names, each from the first folder that has it.
pub fn gather(pattern: &str, folders: &[PathBuf]) -> Result<Files, Failure> {
    let mut files = Files::new();
    loop {
        let (sources, known) = (Sources::new(pattern, &files), files.len());
        for mention in lang::mentions(&sources) {
            let [beside, written] = sources.paths(&mention.name, mention.from);
            // A compiler records a source by its path on another machine.
            let bare = written.rsplit('/').next().unwrap_or_default().to_owned();
            let on_disk = |name: String| {
                let path = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file())?;
                Some((name, path))
            };
            let found = [beside, written, bare].into_iter().find_map(on_disk);
            if let Some((name, path)) = found.filter(|(name, _)| !files.contains_key(name)) {
                files.insert(name, read(&path)?.into());
            }
            if files.len() > limits::FILES {
                return Err(Failure::fault(format!("a pattern has at most {} files", limits::FILES)));
            }
        }
        if files.len() == known {
            return Ok(files);
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let name = path.display().to_string();
    read_all(fs::File::open(path).map_err(|error| unreadable(&name, &error))?, &name)
}

fn read_all(from: impl Read, name: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    from.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(Failure::fault(format!(
            "`{name}` is too long: a file has at most {} MiB",
            limits::FILE_BYTES >> 20
        )));
    }
    Ok(bytes)
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::usage(format!("cannot read `{name}`: {error}"))
}
