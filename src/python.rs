//! The library as Python sees it: `warmline._native`, whose types are in `python/warmline/_native.pyi`.
//!
//! Options, reports and diagnostics cross as JSON. Long work lets other threads run, and can be interrupted.

use crate::cli::{self, disk, runner, summary::summary};
use crate::ir::Dialect;
use crate::lang::limits;
use crate::{Device, Diagnostic, Options, Report, Run, compare};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

pyo3::create_exception!(_native, Refused, PyException);

/// How much work is done between two looks for an interrupt.
const STEP_BUDGET: u32 = 2_000_000;

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the data has only string keys")
}

fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn refused(diagnostics: Vec<Diagnostic>) -> PyErr {
    Refused::new_err(json(&diagnostics))
}

#[pyclass(frozen)]
struct Job(compare::Job);

#[pymethods]
impl Job {
    #[new]
    fn new(source: String, files: BTreeMap<String, PyBackedBytes>, options: &str) -> PyResult<Self> {
        let options = from_json(options)?;
        let files = files.into_iter().map(|(name, bytes)| (name, bytes.to_vec().into())).collect();
        Ok(Self(compare::Job { source, options: Options { files, ..options } }))
    }

    fn compiles(&self) -> bool {
        self.0.compile().is_ok()
    }

    fn run(&self, python: Python) -> PyResult<String> {
        Ok(json(&self.report(python)?))
    }

    fn summary(&self, python: Python) -> PyResult<String> {
        Ok(summary(&self.0, &self.report(python)?))
    }

    fn advise(&self, python: Python, tunings: &str) -> PyResult<String> {
        let tunings: Vec<_> = from_json(tunings)?;
        let run_all = |jobs: &[compare::Job]| python.check_signals().map(|()| python.detach(|| runner::run_all(jobs)));
        Ok(json(&runner::advise(&self.0, &tunings, run_all, refused)?))
    }

    /// As Triton writes it: 90 for Hopper, and 0 for an NPU.
    fn compute_capability(&self) -> PyResult<u32> {
        let device = Device::select(&self.0.options, None).map_err(|fault| refused(vec![fault]))?;
        Ok(if device.dialect == Dialect::Cuda { device.figures.cuda_arch / 10 } else { 0 })
    }
}

impl Job {
    fn report(&self, python: Python) -> PyResult<Report> {
        python.detach(|| {
            let mut run = Run::new(&self.0.source, &self.0.options).map_err(refused)?;
            while !run.step(STEP_BUDGET).map_err(|fault| refused(vec![fault]))? {
                Python::attach(|python| python.check_signals())?;
            }
            Ok(run.report())
        })
    }
}

#[pyfunction]
fn load(path: &str) -> PyResult<(String, BTreeMap<String, Vec<u8>>)> {
    let source = disk::read_text(path).map_err(|failure| refused(failure.diagnostics))?;
    let beside: Vec<_> = Path::new(path).parent().map(Path::to_owned).into_iter().collect();
    let files = disk::gather(&source, &beside).map_err(|failure| refused(failure.diagnostics))?;
    Ok((source, files.into_iter().map(|(name, file)| (name, file.bytes().to_vec())).collect()))
}

#[pyfunction]
fn main(arguments: Vec<OsString>) -> u8 {
    cli::main(arguments)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("MODEL", crate::MODEL)?;
    module.add("MOST_FILE_BYTES", limits::FILE_BYTES)?;
    module.add("Refused", module.py().get_type::<Refused>())?;
    module.add_class::<Job>()?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
