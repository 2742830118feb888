//! Any Shadertoy JSON or project file is parsed or rejected, and a parsed project survives a round trip.
#![no_main]

use shaderglot::project::Project;
use shaderglot::share::Snapshot;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(snapshot) = Snapshot::open(text) {
        assert_eq!(Snapshot::open(&snapshot.to_json()).expect("a serialized project file must parse").project, snapshot.project);
        Project::parse(&snapshot.project.to_json()).expect("exported JSON must parse");
    }
});
