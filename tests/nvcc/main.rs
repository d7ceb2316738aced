//! nvcc is the oracle: a source kernel, and the PTX that nvcc makes of it, must give the same counts.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../toolkit/mod.rs"]
mod toolkit;

use std::fs;
use toolkit::Toolkit;
use warmline::{Options, simulate};

/// What the cases in this folder's files may use. They name these buffers in their launches.
const DEFINITIONS: &str = "#include <cuda_fp16.h>
#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
#define R __restrict__
";
const BUFFERS: &str = "
buffer float a[65536] = int(hash(i) % 200) - 99;
buffer float b[65536] = int(hash(i + 65536) % 200) - 99;
buffer float c[65536] = 1;
buffer float d[65536] = 2;
buffer int index[65536] = hash(i) % 1000;
buffer int starts[1024] = i * 9 + hash(i) % 8;
buffer int out[65536] = 0;
";

/// A pattern, cut where its first buffer is declared.
struct Case {
    name: String,
    code: String,
    launches: String,
}

impl Case {
    fn new(name: &str, pattern: &str) -> Self {
        let (code, launches) = pattern.split_at(pattern.find("\nbuffer ").unwrap());
        Self { name: name.into(), code: code.into(), launches: launches.into() }
    }

    /// As CUDA C++, in a namespace. The buffers become arrays in a function, which instantiates the templates.
    fn cuda(&self, namespace: &str) -> String {
        let as_cuda = |line: &str| match line.strip_prefix("buffer ") {
            Some(buffer) => {
                format!("static {};\n", buffer.split([';', '=']).next().unwrap().split(" hint(").next().unwrap())
            }
            None if line.starts_with("set ") || line.starts_with("#include") => String::new(),
            None => format!("{}\n", line.replace("extern \"C\" ", "")),
        };
        let [code, launches] = [&self.code, &self.launches].map(|text| text.lines().map(as_cuda).collect::<String>());
        let macros = self.code.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
        let ends: String = macros.map(|name| format!("#undef {name}\n")).collect();
        format!("namespace {namespace} {{\n{code}void launch() {{{launches}}}\n}}\n{ends}")
    }

    /// The same pattern with its own entries of the module, which the launches then name.
    fn with_ptx(&self, namespace: &str, module: &str) -> String {
        let module = module.replace(".visible .entry ", ".entry ");
        let mut pieces = module.split(".entry ");
        let (mut ptx, mut entries) = (pieces.next().unwrap().to_owned(), Vec::new());
        for (entry, rest) in pieces.map(|piece| piece.split_once("\n\n}\n").unwrap()) {
            let name = entry.split('(').next().unwrap();
            if name.contains(namespace) {
                ptx += &format!(".entry {entry}\n}}\n");
                entries.push(name);
            }
            ptx += rest;
        }
        let relaunch = |line: &str| {
            let Some((kernel, rest)) = line.split_once("<<<") else { return format!("{line}\n") };
            let kernel = kernel.split('<').next().unwrap().rsplit([':', ' ']).next().unwrap();
            let entry = entries.iter().find(|entry| entry.contains(&format!("{}{kernel}", kernel.len()))).unwrap();
            format!("{entry}<<<{rest}\n")
        };
        format!("{ptx}\n{}{}", self.code, self.launches.lines().map(relaunch).collect::<String>())
    }
}

/// Each launch's load and store requests, and their sectors in global and local memory.
fn counts(pattern: &str) -> Result<Vec<[f64; 6]>, String> {
    let report = simulate(pattern, &Options::default()).map_err(|errors| errors[0].message.clone())?;
    let launches = report.launches.iter().map(|launch| &launch.summary.counters);
    Ok(launches
        .map(|it| {
            [
                it.load_requests,
                it.store_requests,
                it.l1_load_sectors,
                it.l1_store_sectors,
                it.l1_local_load_sectors,
                it.l1_local_store_sectors,
            ]
        })
        .collect())
}

/// One run of nvcc compiles all the cases.
fn compare(title: &str, cases: &[Case]) {
    let Some(toolkit) = Toolkit::find() else { return };
    let namespace = |number: usize| format!("case{number}_");
    let includes = cases.iter().flat_map(|case| case.code.lines()).filter(|line| line.starts_with("#include"));
    let units = cases.iter().enumerate().map(|(number, case)| case.cuda(&namespace(number)));
    let cuda: String = includes.map(|line| format!("{line}\n")).chain(units).collect();
    let module = toolkit.build("nvcc", &["-std=c++17", "-arch=sm_90", "-ptx", "-w"], &format!("{title}.cu"), &cuda);
    let module = fs::read_to_string(module).unwrap();

    let mut failures = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let source = counts(&format!("{}{}", case.code, case.launches));
        let compiled = counts(&case.with_ptx(&namespace(number), &module));
        if source != compiled || source.is_err() {
            failures.push(format!("{} ({number}): {source:?} from its source, {compiled:?} from PTX", case.name));
        }
    }
    assert!(failures.is_empty(), "{} of {} differ:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

fn files(folder: &str, extension: &str) -> Vec<(String, String)> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == extension);
    paths.sort();
    paths
        .iter()
        .map(|path| (path.file_stem().unwrap().to_string_lossy().into(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn whole_kernels_count_as_their_ptx_does() {
    // Ascend C is not for nvcc, and an entry takes a struct as bytes.
    let is_comparable = |(_, text): &(String, String)| {
        !text.contains("__aicore__")
            && !text.lines().any(|line| {
                line.split_once(">>>")
                    .is_some_and(|(_, arguments)| ["{", "make_", "::"].iter().any(|it| arguments.contains(it)))
            })
    };
    let kernels = files("tests/kernels", "pattern").into_iter().filter(is_comparable);
    compare("kernels", &kernels.map(|(name, text)| Case::new(&name, &text)).collect::<Vec<_>>());
}

/// A case ends with its launch, on one line.
#[test]
fn each_idiom_counts_as_its_ptx_does() {
    let mut cases = Vec::new();
    for (_, text) in files("tests/nvcc", "txt") {
        for (name, case) in text.split("\n--- ").skip(1).map(|case| case.split_once(" ---\n").unwrap()) {
            let (code, launch) = case.trim_end().rsplit_once('\n').unwrap();
            cases.push(Case::new(name, &format!("{DEFINITIONS}{code}{BUFFERS}{launch}\n")));
        }
    }
    compare("idioms", &cases);
}
