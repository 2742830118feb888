//! Code shared by the native benchmarks and benches/wasm.js.

pub mod naga_baseline;

use std::path::Path;
use std::{fs, io};

use shaderglot::project::Project;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::*;

pub fn read_corpus(directory: &Path) -> io::Result<Vec<Project>> {
    let mut projects = Vec::new();
    let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.extension().is_some_and(|extension| extension == "glsl" || extension == "json") {
            match Project::parse(&fs::read_to_string(&path)?) {
                Ok(project) => projects.push(project),
                Err(error) => eprintln!("{}: {error}", path.display()),
            }
        }
    }
    Ok(projects)
}

pub fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Generates a shader of any length from `copy_count` renamed copies of one raymarcher.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen(js_name = generateRaymarcher))]
pub fn generate_raymarcher(copy_count: usize) -> String {
    let repeat_renamed =
        |text: &str| (0..copy_count).map(|index| text.replace("_N", &format!("_{index}"))).collect::<String>();
    format!(
        "{}void mainImage(out vec4 color, in vec2 position) {{\n    vec2 uv = (2.0 * position - iResolution.xy) / iResolution.y;\n{}}}\n",
        repeat_renamed(include_str!("raymarcher.glsl")),
        repeat_renamed("    color.rgb += render_N(uv);\n"),
    )
}

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen(js_name = createNagaSources)]
pub fn create_naga_sources(text: &str) -> Vec<String> {
    Project::parse(text).map_or(Vec::new(), |project| naga_baseline::create_sources(&project))
}

/// `target` is an index into WGSL, HLSL and SPIR-V.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen(js_name = translateWithNaga)]
pub fn translate_with_naga(source: &str, target: usize) -> bool {
    use shaderglot::Target::{Hlsl, Spirv, Wgsl};
    naga_baseline::translate(source, [Wgsl, Hlsl, Spirv][target]).is_some()
}
