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

/// The bytes that a buffer starts with, or the error.
fn contents(buffer: &str, file: impl Into<File>) -> Result<Vec<u8>, String> {
    let source = format!("buffer {buffer};\n__global__ void k() {{}}\nk<<<1, 1>>>();");
    let options = Options { files: [("f".to_owned(), file.into())].into(), ..Options::default() };
    match &warmline::lang::compile(&source, &options).map_err(|errors| errors[0].message.clone())?.buffers[0].contents {
        warmline::ir::Contents::Bytes(bytes) => Ok(bytes.to_vec()),
        other => panic!("{other:?}"),
    }
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

const MATRIX: &str =
    "%%MatrixMarket matrix coordinate real symmetric\r\n% A comment\r\n3 3 3\r\n3 1 5\r\n1 1 4\r\n3 3 6\r\n";

#[test]
fn data_is_converted_to_the_buffer_s_type() {
    let from_file = |file: File| contents("short a[] = file(\"f\")", file).unwrap();
    let expected = [3, 0, 255, 255];
    assert_eq!(from_file(npy("<i8", "(2,)", &[3i64, -1].map(i64::to_le_bytes).concat()).into()), expected);
    assert_eq!(from_file(npy(">f4", "(1, 2)", &[3f32, -1.0].map(f32::to_be_bytes).concat()).into()), expected);
    assert_eq!(from_file("\u{feff}# ids\r\n3.000e+00\r\n\r\n-1\r\n".into()), expected);
    assert_eq!(contents("short a[] = {3, -1}", "").unwrap(), expected);
    assert_eq!(contents("char2 a[9][2] = {{{3, 0}, {-1, -1}}}", "").unwrap(), expected);
    assert_eq!(contents("half a[1] = {1}", "").unwrap(), [0, 0x3c]);
}

#[test]
fn a_symmetric_matrix_gives_both_triangles_in_rows() {
    // Its rows are 4 . 5, then nothing, then 5 . 6.
    let array = |part: &str| contents(&format!("char a[] = file(\"f\", {part})"), MATRIX).unwrap();
    assert_eq!(["row_offsets", "\"columns\"", "values"].map(array), [[0, 2, 2, 4], [0, 2, 0, 2], [4, 5, 5, 6]]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let (plain, columns) = ("int a[] = file(\"f\")", "int a[] = file(\"f\", columns)");
    let cases: [(&str, File, &str); 15] = [
        ("int a[] = file(\"g\")", "1".into(), "`g` is not here"),
        ("int a[3] = file(\"f\")", "1 2".into(), "has 2 elements, but `a` has 3"),
        (plain, "id\n1".into(), "`id` on line 1, which is not a number"),
        (plain, "1\n2.5".into(), "2.5 at index 1, which `int` cannot hold"),
        (plain, "3000000000".into(), "3000000000 at index 0"),
        (plain, ",0\n0,5\n1,9".into(), "empty field on line 1"),
        (plain, "8\n1,000".into(), "has more on line 2"),
        (plain, "5%, 7%".into(), "`5%` on line 1"),
        (plain, "".into(), "holds no numbers"),
        (plain, npy("<i4", "(99999999999,)", &[0; 8]).into(), "cut short: it has 2 of"),
        (plain, npy("|O", "(1,)", &[0; 8]).into(), "objects"),
        (plain, b"PK\x03\x04".to_vec().into(), "is an archive"),
        (plain, MATRIX.into(), "name one of its arrays"),
        (columns, MATRIX.replace("1 1 4", "0 1 4").as_str().into(), "line 5 that is not in rows 1 to 3"),
        (columns, MATRIX.replace("3 3 3", "3 3 9").as_str().into(), "has 9 entries, but lists 3"),
    ];
    for (buffer, file, cause) in cases {
        let message = contents(buffer, file).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_project_may_have_its_own_folder_called_cuda() {
    let source = "#include <cuda/std/cstdint>\n#include \"cuda/size.h\"\nbuffer float a[N];
                  __global__ void k(float* a) { a[threadIdx.x] = 0; } k<<<1, N>>>(a);";
    let report = run_with(source, [("cuda/size.h", "#define N 32".into())]).unwrap();
    assert_eq!(report.total.counters.l1_store_sectors, 4.0);
}
