//! Checks that each layer of the library imports only the layers above it, so that there is no import cycle.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 16] = [
    "source",
    "options",
    "project",
    "graph",
    "ir",
    "transform",
    "frontend",
    "backend",
    "export",
    "debug",
    "driver",
    "ide",
    "render",
    "cli",
    "wasm",
    "testing",
];

fn list_rust_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { list_rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The first segment of each path that starts with `crate::`, including those in `crate::{a, b::c}`.
fn list_imported_roots(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    let roots =
        paths.filter_map(|path| path.trim_start().split(|next: char| !next.is_alphanumeric() && next != '_').next());
    roots.filter(|root| !["", "LITE", "is_webgl_module"].contains(root)).collect()
}

#[test]
fn every_directory_is_a_layer() {
    let paths = fs::read_dir("src").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let unknown: Vec<_> = paths
        .filter(|name| !LAYERS.contains(&name.as_str()) && !["lib.rs", "main.rs"].contains(&name.as_str()))
        .collect();
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn layers_import_only_earlier_layers() {
    let mut violations = Vec::new();
    for (index, layer) in LAYERS.into_iter().enumerate() {
        let files = list_rust_files(&Path::new("src").join(layer));
        assert!(!files.is_empty(), "src/{layer} has no Rust files");
        // Unit tests are written as shader text, so they need the frontend.
        for file in files.into_iter().filter(|file| !file.ends_with("tests.rs")) {
            let text = fs::read_to_string(&file).unwrap();
            let code: String = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
            let forbidden = list_imported_roots(&code).into_iter().filter(|root| !LAYERS[..=index].contains(root));
            violations.extend(forbidden.map(|root| format!("{} imports crate::{root}", file.display())));
        }
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn the_shared_frontend_names_no_language() {
    let directories = ["src/frontend/parse", "src/frontend/sema", "src/ir/builder"];
    for file in directories.into_iter().flat_map(|directory| list_rust_files(Path::new(directory))) {
        let text = fs::read_to_string(&file).unwrap();
        let mention = ["is_like_hlsl", "Language::", "glsl::", "hlsl::"].into_iter().find(|name| text.contains(name));
        assert_eq!(mention, None, "{}", file.display());
    }
}

#[test]
fn the_ir_transforms_and_backends_do_not_depend_on_the_dialect() {
    let files = ["src/ir", "src/transform", "src/backend"].into_iter().flat_map(|it| list_rust_files(Path::new(it)));
    for path in files.filter(|path| !path.ends_with("tests.rs")) {
        let code = fs::read_to_string(&path).unwrap();
        for identifier in ["PassKind", "Language::Shadertoy"] {
            assert!(!code.contains(identifier), "{} refers to `{identifier}`", path.display());
        }
    }
}
