//! NVIDIA's toolkit, which `npm test` installs where it can. It needs no GPU.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

pub struct Toolkit {
    bin: PathBuf,
}

impl Toolkit {
    /// Without one, says that the test is skipped.
    pub fn find() -> Option<Self> {
        let tools =
            env::var_os("WARMLINE_TOOLS").map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools"), PathBuf::from);
        let path = env::var_os("PATH").unwrap_or_default();
        let mut folders = [tools.join("cuda/bin")].into_iter().chain(env::split_paths(&path));
        let found = folders.find(|bin| bin.join(format!("nvcc{}", env::consts::EXE_SUFFIX)).exists());
        if found.is_none() {
            // The test harness would swallow `eprintln!`.
            let test = std::thread::current();
            let notice = format!("SKIPPED, as nvcc is not installed: {}\n", test.name().unwrap_or_default());
            io::stderr().write_all(notice.as_bytes()).unwrap();
        }
        found.map(|bin| Self { bin })
    }

    /// Runs a tool on some text, and returns the file that it made.
    pub fn build(&self, tool: &str, flags: &[&str], file_name: &str, text: &str) -> PathBuf {
        let input = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file_name);
        let output = input.with_extension("out");
        fs::write(&input, text).unwrap();
        let result = Command::new(self.bin.join(tool)).args(flags).arg(&input).arg("-o").arg(&output).output().unwrap();
        assert!(result.status.success(), "{}:\n{}", input.display(), String::from_utf8_lossy(&result.stderr));
        output
    }
}
