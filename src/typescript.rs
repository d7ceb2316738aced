//! Keeps `www/engine/types.ts` equal to the Rust types that cross to JavaScript. `npm run types` rewrites it.

use crate::{advise, compare, examples, export, sweep};
use std::collections::BTreeMap;
use std::{env, fs};
use ts_rs::{TS, TypeVisitor};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/www/engine/types.ts");

#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() && !self.0.contains_key(&T::ident()) {
            self.0.insert(T::ident(), format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl()));
            T::visit_dependencies(self);
        }
    }
}

fn declarations() -> String {
    let mut all = Declarations::default();
    all.visit::<crate::Options>();
    all.visit::<(crate::Report, crate::snapshot::Snapshot)>();
    all.visit::<(crate::hint::HintInfo, crate::lang::Outline, crate::device::DeviceInfo)>();
    all.visit::<(compare::Outcome, compare::Answer, compare::Beside, compare::Profile)>();
    all.visit::<(sweep::Plan, sweep::Series, advise::Round, advise::Tuning, export::Export, examples::Example)>();
    let text = all.0.into_values().collect::<Vec<_>>().join("\n");
    let text = text.replace("[key in string]?:", "[key: string]:").replace("bigint", "number").replace(" \n", "\n");
    format!("// Generated from the Rust types by `npm run types`.\n\n{text}")
}

#[test]
fn typescript_types_are_current() {
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(PATH, declarations()).unwrap();
    }
    assert!(fs::read_to_string(PATH).unwrap().replace('\r', "") == declarations(), "run `npm run types`");
}
