//! The settings that a form's hints were simulated with, as host code, a compiler flag or a note.

use super::Form;
use super::plan::Plan;
use crate::collect::Collect;
use crate::ir::{Dlcm, Settings};

/// The lines that open a form.
pub(super) fn code(form: Form, plan: &Plan) -> Vec<String> {
    let flag = dlcm_flag(plan).filter(|_| form.is_cuda()).map(|flag| format!("// Compile with{flag}\n"));
    let set_aside = plan.set_aside().filter(|_| form == Form::Window || form == Form::Ptx).map(|bytes| {
        format!(
            "// Call once, before the launches.\ncudaError_t set_l2_aside() {{ return {}; }}\n",
            set_aside_call(bytes)
        )
    });
    flag.into_iter().chain(set_aside).collect_vec()
}

/// What a form with no place for host code or flags has to say of them.
pub(super) fn notes_on_host(plan: &Plan) -> Vec<String> {
    let set_aside =
        plan.set_aside().map(|bytes| format!("The result depends on the set-aside: call `{}`.", set_aside_call(bytes)));
    let flag = dlcm_flag(plan)
        .map(|flag| format!("The result depends on dlcm: give ptxas `{}`.", flag.trim_start_matches(" -Xptxas ")));
    set_aside.into_iter().chain(flag).collect_vec()
}

pub(super) fn note_on_window(plan: &Plan) -> Option<String> {
    let persists = (0..plan.hints.len()).any(|buffer| plan.window(buffer).is_some());
    persists.then(|| "l2_persist is set on the host: see the access policy window.".to_owned())
}

/// Names the settings that only the benchmark applies.
pub(super) fn note_on_the_rest(plan: &Plan) -> Option<String> {
    let any = |is_set: fn(&Settings) -> bool| plan.pattern.launches().any(|launch| is_set(&launch.settings));
    let settings = [
        ("l2_fetch_bytes (cudaLimitMaxL2FetchGranularity)", any(|settings| settings.l2_fetch_bytes.is_some())),
        ("shared_carveout (cudaFuncSetAttribute)", any(|settings| settings.shared_carveout.is_some())),
        ("cache_config (cudaFuncSetCacheConfig)", any(|settings| settings.cache_config.is_some())),
    ];
    let names: Vec<&str> = settings.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect_vec();
    (!names.is_empty()).then(|| format!("On the host, also set {}.", names.join(" and ")))
}

pub(super) fn dlcm_flag(plan: &Plan) -> Option<&'static str> {
    let dlcm = plan.pattern.launches().find_map(|launch| launch.settings.dlcm)?;
    Some(if dlcm == Dlcm::Ca { " -Xptxas -dlcm=ca" } else { " -Xptxas -dlcm=cg" })
}

fn set_aside_call(bytes: u64) -> String {
    format!("cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, {bytes})")
}
