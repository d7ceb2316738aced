//! Headers and data that travel with a pattern.

use warmline::files::File;
use warmline::{Diagnostic, Options, Report};

const PATTERN: &str = "#include \"lib/k.cuh\"\n#include \"absent.h\"\nbuffer float a[N];\nk<<<1, N>>>(a);";
const KERNEL: &str = "#pragma once\n#include \"size.h\"\n#include \"../lib/k.cuh\"
__global__ void k(float* a) { a[threadIdx.x] = 0; }";

pub fn run_with<const N: usize>(source: &str, files: [(&str, File); N]) -> Result<Report, Vec<Diagnostic>> {
    let files = files.into_iter().map(|(name, file)| (name.to_owned(), file)).collect();
    warmline::simulate(source, &Options { files, ..Options::default() })
}

fn stored_sectors(size: impl Into<File>) -> f64 {
    let report = run_with(PATTERN, [("lib/k.cuh", KERNEL.into()), ("lib/size.h", size.into())]).unwrap();
    report.total.counters.l1_store_sectors
}

#[test]
fn an_access_in_a_header_names_its_file_and_line() {
    // Files that were dropped on the page have no folders.
    let report = run_with(PATTERN, [("k.cuh", KERNEL.into()), ("size.h", "#define N 32".into())]).unwrap();
    assert_eq!((report.accesses[0].file.as_deref(), report.accesses[0].line), (Some("k.cuh"), 4));
}

#[test]
fn an_error_in_a_header_names_its_file_and_offers_no_edit() {
    let header = "const int N = 32;\r\n__global__ void k(float* a) { a[threadIdz.x] = 0; }";
    let error = run_with(PATTERN, [("k.cuh", header.into())]).unwrap_err().remove(0);
    assert_eq!((error.file.as_deref(), error.line, error.column, error.fix), (Some("k.cuh"), 2, 33, None));
}

#[test]
fn headers_that_include_each_other_for_ever_are_refused() {
    let error = run_with(PATTERN, [("k.cuh", "#include \"k.cuh\"".into())]).unwrap_err().remove(0);
    assert!(error.message.contains("include each other"), "{}", error.message);
}

#[test]
fn comments_in_any_encoding_change_nothing() {
    let utf16: Vec<u8> = "\u{feff}// é\n#define N 64".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows_1252 = b"// caf\xe9\n#define\xa0N 64".to_vec();
    // The second byte of this GBK character is a backslash.
    let gbk = b"// \xb1\x5c\n#define N 64".to_vec();
    assert_eq!([utf16, windows_1252, gbk].map(stored_sectors), [8.0; 3]);
}

#[test]
fn a_comment_that_ends_in_a_backslash_takes_the_next_line() {
    assert_eq!(stored_sectors("#define N 64\n// C:\\ \r\n#define N 32"), 8.0);
}
