//! The packages that a package runs.

use std::collections::{BTreeSet, VecDeque};

use model::with_causes;
use package::Project;

use super::Plan;
use crate::variables::Scope;

/// An Execute Package task.
pub struct Call {
    /// As a refusal begins: `task "Load"`.
    pub place: String,
    pub scope: Scope,
    pub callee: Callee,
}

pub enum Callee {
    Named(String),
    /// Any package of the project, since an expression gives the name.
    Computed,
    /// The slot of a File connection manager.
    File(usize),
}

/// Why packages that this one may run, however indirectly, could not be run. Each is planned
/// once, with the variables of the first task that runs it.
pub fn refusals(project: &Project, plan: &Plan) -> Vec<String> {
    let (mut refusals, mut seen) = (Vec::new(), BTreeSet::new());
    let mut waiting = VecDeque::new();
    let mut note = |plan: &Plan, first: Option<&str>, waiting: &mut VecDeque<_>| {
        for call in &plan.calls {
            let names = match &call.callee {
                Callee::Named(named) => Vec::from_iter(project.package_name(named)),
                Callee::Computed => Vec::from_iter(project.package_names()),
                Callee::File(_) => Vec::new(),
            };
            for name in names.into_iter().filter(|name| seen.insert(*name)) {
                let place = first.unwrap_or(&call.place).to_owned();
                waiting.push_back((place, name, plan.variables.visible(call.scope)));
            }
        }
    };
    note(plan, None, &mut waiting);
    while let Some((place, name, inherited)) = waiting.pop_front() {
        let reasons = match project.package(name) {
            Ok(package) => {
                let (child, reasons) = Plan::draft(project, &package, Vec::new(), &inherited);
                note(&child, Some(&place), &mut waiting);
                reasons
            }
            Err(error) => vec![with_causes(&error)],
        };
        let describe = |reason| format!("{place}: child package \"{name}\": {reason}");
        refusals.extend(reasons.into_iter().map(describe));
    }
    refusals
}
