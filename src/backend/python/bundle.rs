//! Concatenates the runtime's files into one source text per flavor.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::PythonFlavour;

macro_rules! files {
    ($($name:literal),*) => { &[$(include_str!(concat!("runtime/", $name, ".py"))),*] };
}

/// Each file comes after those that it imports.
const CORE: &[&str] = files!(
    "shapes",
    "values",
    "functions",
    "engine",
    "sampling",
    "audio",
    "decoding",
    "channels",
    "calls",
    "program",
    "console",
    "output",
    "window",
    "command"
);
const REGIONS: &[&str] = files!("regions");
const PLACEHOLDERS: &[&str] = files!("placeholders");
/// In the order of [`PythonFlavour`].
const ENGINES: [&[&str]; 4] = [
    files!("numpy_engine"),
    files!(
        "kernel",
        "kernel_math",
        "kernel_arrays",
        "kernel_regions",
        "kernel_splitting",
        "kernel_functions",
        "numba_engine"
    ),
    files!("torch_engine"),
    files!("plain_engine"),
];
/// For vertex, fragment and compute shaders.
const STAGES: &[&str] = files!(
    "stage/operations",
    "stage/layouts",
    "stage/memory",
    "stage/textures",
    "stage/bindings",
    "stage/stages",
    "stage/uniform_sources",
    "stage/fragments"
);
/// In the order of [`PythonFlavour`].
const MEMORY_BACKENDS: [&[&str]; 4] = [
    files!("stage/array_memory"),
    files!("stage/numba_memory"),
    files!("stage/array_memory", "stage/torch_memory"),
    files!("stage/plain_memory"),
];

pub fn get_runtime_source(flavour: PythonFlavour, with_placeholders: bool, with_stages: bool) -> &'static str {
    static JOINED: [OnceLock<String>; 16] = [const { OnceLock::new() }; 16];
    JOINED[4 * flavour as usize + 2 * usize::from(with_placeholders) + usize::from(with_stages)].get_or_init(|| {
        let parts = [
            (CORE, true),
            (PLACEHOLDERS, with_placeholders),
            (REGIONS, matches!(flavour, PythonFlavour::Numpy | PythonFlavour::Torch)),
            (ENGINES[flavour as usize], true),
            (if crate::LITE { &[] } else { STAGES }, with_stages),
            (if crate::LITE { &[] } else { MEMORY_BACKENDS[flavour as usize] }, with_stages),
        ];
        concatenate_files(parts.into_iter().filter(|part| part.1).flat_map(|part| part.0))
    })
}

/// Returns whether any flavor's runtime defines `name` at its top level.
pub fn is_runtime_name(name: &str) -> bool {
    static NAMES: OnceLock<FxHashSet<&str>> = OnceLock::new();
    NAMES
        .get_or_init(|| collect_top_level_names([CORE, REGIONS, PLACEHOLDERS].into_iter().chain(ENGINES)))
        .contains(name)
}

/// Returns whether the runtime files for vertex, fragment and compute stages define `name` at their top level.
pub fn is_stage_runtime_name(name: &str) -> bool {
    static NAMES: OnceLock<FxHashSet<&str>> = OnceLock::new();
    !crate::LITE
        && NAMES.get_or_init(|| collect_top_level_names(MEMORY_BACKENDS.into_iter().chain([STAGES]))).contains(name)
}

fn collect_top_level_names(parts: impl Iterator<Item = &'static [&'static str]>) -> FxHashSet<&'static str> {
    parts.flatten().flat_map(|file| split_docstring(file).1.lines()).flat_map(parse_bound_names).collect()
}

fn parse_bound_names(line: &str) -> impl Iterator<Item = &str> {
    let names = match line.split_once(' ') {
        Some(("def" | "class" | "import", rest)) if !rest.contains(" as ") => rest.split(['(', ':', '.']).next(),
        Some(("from" | "import", _)) => line.rsplit_once(" as ").or(line.rsplit_once(" import ")).map(|parts| parts.1),
        _ if line.starts_with(char::is_alphabetic) => line.rsplit_once(" = ").map(|parts| parts.0),
        _ => None,
    };
    names.into_iter().flat_map(|names| names.split([',', '=', ' '])).filter(|name| !name.is_empty())
}

fn split_docstring(file: &str) -> (&str, &str) {
    file[3..].split_once("\"\"\"").expect("every file opens with a docstring")
}

fn concatenate_files(files: impl Iterator<Item = &'static &'static str>) -> String {
    let (mut modules, mut members) = (BTreeSet::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
    let mut code = String::new();
    for file in files {
        let (docstring, rest) = split_docstring(file);
        code.push_str("\n\n");
        code.extend(docstring.lines().map(|line| if line.is_empty() { "#\n".into() } else { format!("# {line}\n") }));
        let mut lines = rest.lines().peekable();
        let is_import =
            |line: &&str| line.is_empty() || ["import ", "from ", "    ", ")"].iter().any(|it| line.starts_with(it));
        while let Some(line) = lines.next_if(is_import) {
            if let Some((module, names)) = line.strip_prefix("from ").and_then(|rest| rest.split_once(" import ")) {
                if !module.starts_with('.') {
                    members.entry(module).or_default().extend(names.split(", "));
                }
            } else if line.starts_with("import ") {
                modules.insert(line);
            }
        }
        code.push('\n');
        lines.for_each(|line| code.extend([line, "\n"]));
    }
    // Shaders often have a function `map`, so the joined runtime calls Python's by an alias.
    for before in [" ", "(", "[", "*"] {
        code = code.replace(&format!("{before}map("), &format!("{before}_map("));
    }
    let mut text: String = modules.into_iter().flat_map(|line| [line, "\n"]).collect();
    for (module, names) in members {
        text += &format!("from {module} import {}\n", Vec::from_iter(names).join(", "));
    }
    text + "\n# The shader may define this name.\n_map = map\n" + &code
}
