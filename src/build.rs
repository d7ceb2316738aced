//! Cargo's build script. It derives `warmline::MODEL` from the files that can change a prediction, and takes the
//! comments out of the bundled headers.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 2] = ["src", "devices"];
/// These only pass results on.
const FRONT_ENDS: [&str; 4] = ["src/cli", "src/main.rs", "src/python.rs", "src/wasm"];
const ENDINGS: [&str; 3] = ["rs", "h", "toml"];

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        gather(Path::new(folder), &mut files)?;
    }
    files.sort();
    let texts = files.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
    // A checkout on Windows holds the same model.
    let digest = fnv_1a(texts.into_iter().flatten().filter(|&byte| byte != b'\r'));
    println!("cargo::rustc-env=WARMLINE_MODEL={}+{digest:08x}", env!("CARGO_PKG_VERSION"));
    files.iter().filter(|file| file.extension() == Some("h".as_ref())).try_for_each(|header| copy_bare(header))
}

/// Writes a header to the same path under `OUT_DIR`, without its comments, empty lines and most of its spaces.
fn copy_bare(header: &Path) -> io::Result<()> {
    let text = fs::read_to_string(header)?;
    let code = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let copy = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join(header);
    copy.parent().map(fs::create_dir_all).transpose()?;
    fs::write(copy, code.flat_map(|line| [squeezed(line), "\n".into()]).collect::<String>())
}

/// Without the spaces beside some punctuation. A line with quotes stays as it is.
fn squeezed(line: &str) -> String {
    let spaced = if line.contains(['"', '\'']) { &[][..] } else { &[", ", "; ", " {", "{ ", " }"] };
    spaced.iter().fold(line.to_owned(), |line, mark| line.replace(mark, mark.trim()))
}

fn gather(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() && !FRONT_ENDS.iter().any(|folder| path == Path::new(folder)) {
        for entry in path.read_dir()? {
            gather(&entry?.path(), files)?;
        }
    } else if path.is_file() && ENDINGS.iter().any(|&ending| path.extension() == Some(ending.as_ref())) {
        files.push(path.into());
    }
    Ok(())
}

/// The standard library's hash may differ from one compiler to the next.
fn fnv_1a(bytes: impl Iterator<Item = u8>) -> u32 {
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
