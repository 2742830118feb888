//! The harness of the library's unit tests, and the tests that span every transform.
//!
//! A test gives shader text. The harness translates it, records the IR after each transform, and runs the IR in the
//! interpreter. The validator runs as in every debug build.

mod execution;
mod fixtures;
mod generated;
mod resources;

pub use execution::Host;

use crate::driver::{Severity, Translation, translate_project};
use crate::ir::interpret::Trap;
use crate::ir::{Item, Module};
use crate::options::{HlslOptions, Options, PythonFlavour, PythonOptions, ShaderModel, Target};
use crate::project::{Pass, Project};
use crate::source::DiagnosticCode;
use crate::transform::SNAPSHOTS;

/// A backend, with the options that select its transforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Wgsl,
    Hlsl(ShaderModel),
    Python(PythonFlavour),
    UnrolledPython,
    Export(Target),
}

pub const WGSL: Backend = Backend::Wgsl;
pub const HLSL: Backend = Backend::Hlsl(ShaderModel::Five);
pub const HLSL_3: Backend = Backend::Hlsl(ShaderModel::Three);
pub const NUMPY: Backend = Backend::Python(PythonFlavour::Numpy);

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        let for_target = |target| Self { targets: vec![target], ..Self::default() };
        match backend {
            Backend::Wgsl => for_target(Target::Wgsl),
            Backend::Hlsl(model) => {
                Self { hlsl: HlslOptions { model, ..Default::default() }, ..for_target(Target::Hlsl) }
            }
            Backend::Python(python) => Self { python, ..for_target(Target::Python) },
            Backend::UnrolledPython => {
                let python_options = PythonOptions { unroll: true, unroll_bound: 2, ..Default::default() };
                Self { python_options, ..for_target(Target::Python) }
            }
            Backend::Export(target) => for_target(target),
        }
    }
}

/// Creates a project of one file, whose extension selects the language and the stage.
pub fn create_file(name: &str, source: &str) -> Project {
    Project { passes: vec![Pass::file(name, source)], ..Project::default() }
}

/// Creates a GLSL fragment shader that may read `vec4 v` and write `vec4 color`. See `Host` for the values of `v`.
pub fn create_fragment(source: &str) -> Project {
    let prelude = "#version 460\nlayout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 color;\n";
    create_file("test.frag", &format!("{prelude}{source}"))
}

/// Creates a GLSL compute shader whose workgroup has four invocations.
pub fn create_compute(source: &str) -> Project {
    create_file("test.comp", &format!("#version 460\nlayout(local_size_x = 4) in;\n{source}"))
}

pub fn create_shadertoy(source: &str) -> Project {
    Project::parse(source).unwrap()
}

/// The IR after one step of a translation.
pub struct Snapshot {
    /// `frontend`, `merge` or the name of a transform.
    pub producer: &'static str,
    pub module: Module,
}

pub struct Trace {
    pub options: Options,
    pub translation: Translation,
    pub snapshots: Vec<Snapshot>,
}

impl Trace {
    /// Translates `project`. Panics if the source is invalid or the validator fails.
    #[track_caller]
    pub fn record(project: &Project, options: impl Into<Options>) -> Self {
        SNAPSHOTS.set(Some(Vec::new()));
        let options = options.into();
        let translation = translate_project(project, &options);
        let snapshots = SNAPSHOTS.take().unwrap().into_iter().map(|(producer, module)| Snapshot { producer, module });
        let trace = Self { options, translation, snapshots: snapshots.collect() };
        for error in trace.translation.diagnostics.iter().filter(|it| it.severity == Severity::Error) {
            let is_unsupported = error.target.is_some() && error.code != DiagnosticCode::InternalError;
            assert!(
                is_unsupported || error.code == DiagnosticCode::TargetLimitExceeded,
                "line {}: {}",
                error.line,
                error.message
            );
        }
        trace
    }

    /// Returns the indices of each entry point's snapshots. A merged module is included if it has one entry point.
    fn group_by_entry_point(&self) -> Vec<Vec<usize>> {
        let get_key = |index: usize| {
            let interface = Some(&self.snapshots[index].module.interface).filter(|it| it.is_linked())?;
            Some((interface.entry_span, interface.stage, interface.workgroup_size))
        };
        let indices = 0..self.snapshots.len();
        let first_indices =
            Vec::from_iter(indices.clone().filter(|&index| self.snapshots[index].producer == "frontend"));
        let collect_group = |&first: &usize| {
            let is_member = |&index: &usize| first_indices.len() == 1 || get_key(index) == get_key(first);
            indices.clone().filter(is_member).collect()
        };
        first_indices.iter().map(collect_group).collect()
    }

    /// Returns the index of the first snapshot in which `transform` changed the IR, and the dump of the changed items.
    #[track_caller]
    fn find_changes(&self, transform: &str) -> (usize, String) {
        assert_eq!(self.find_error(), None);
        let dump_items = |index: usize| {
            let module = &self.snapshots[index].module;
            let dump_item = |&item: &Item| match item {
                Item::Prototype(function, _) => format!("prototype {};\n", &module[module[function].name]),
                _ => module.dump_items(&[item]),
            };
            Vec::from_iter(module.items.iter().map(dump_item))
        };
        for index in (1..self.snapshots.len()).filter(|&index| self.snapshots[index].producer == transform) {
            let (before, after) = (dump_items(index - 1), dump_items(index));
            if before != after {
                return (index, after.into_iter().filter(|item| !before.contains(item)).collect());
            }
        }
        panic!("no transform named `{transform}` changed the IR");
    }

    /// Returns the message of the first error, which means that the backend rejected the shader.
    pub fn find_error(&self) -> Option<&str> {
        self.translation.diagnostics.iter().find(|it| it.severity == Severity::Error).map(|it| &it.message[..])
    }
}

/// Returns the frontend's IR of `project`, which has one entry point.
#[track_caller]
pub fn compile(project: &Project) -> Module {
    Trace::record(project, Options { targets: Vec::new(), ..Options::default() }).snapshots.swap_remove(0).module
}

/// Checks that `transform` changes the IR of `project` and not the values that it computes. Returns the dump of the
/// items that changed, followed by the interpreter's hazards, if there are any.
#[track_caller]
pub fn check_transform(options: impl Into<Options>, transform: &str, project: &Project) -> String {
    let trace = Trace::record(project, options);
    let (index, changes) = trace.find_changes(transform);
    let [expected, before, actual] =
        [0, index - 1, index].map(|it| Host::default().execute_snapshot(&trace, it).unwrap());
    if let Some(difference) = actual.find_difference(&expected) {
        panic!("`{transform}` changed the result: {difference}\n{changes}");
    }
    match before.hazards.is_empty() && actual.hazards.is_empty() {
        true => changes,
        false => format!("{changes}// Hazards: {:?} before, {:?} after", before.hazards, actual.hazards),
    }
}

/// Like `check_transform` without the interpreter, for a transform that is meant to change the values.
#[track_caller]
pub fn dump_transform(options: impl Into<Options>, transform: &str, project: &Project) -> String {
    Trace::record(project, options).find_changes(transform).1
}

/// Compares each entry point of `project` before and after all the transforms of `backend`. Returns the number of
/// entry points compared, or an error that names the first transform that changed a result.
pub fn check_backend(backend: Backend, project: &Project) -> Result<usize, String> {
    let (trace, host, mut count) = (Trace::record(project, backend), Host::default(), 0);
    if trace.find_error().is_some() {
        return Ok(0);
    }
    for indices in trace.group_by_entry_point().into_iter().filter(|indices| indices.len() > 1) {
        let expected = match host.execute_snapshot(&trace, indices[0]) {
            Err(Trap::SubgroupOperation(_)) => continue,
            result => result.map_err(|trap| format!("{trap:?}"))?,
        };
        let find_difference = |index: usize| match host.execute_snapshot(&trace, index) {
            Ok(actual) => actual.find_difference(&expected),
            Err(trap) => Some(format!("{trap:?}")),
        };
        if find_difference(indices[indices.len() - 1]).is_some() {
            let (index, difference) = indices.iter().find_map(|&index| Some((index, find_difference(index)?))).unwrap();
            let Snapshot { producer, module } = &trace.snapshots[index];
            return Err(format!("`{producer}` of {backend:?} changed the result: {difference}\n{}", module.dump()));
        }
        count += 1;
    }
    Ok(count)
}
