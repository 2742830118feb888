//! Compares the frame times of the generated WGSL (compiled by naga) and the original GLSL (compiled by glslang) on one
//! Vulkan driver, without a browser. The arguments are a directory of shaders and the number of shaders to time.

use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use shaderglot::project::{PassKind, Project};
use shaderglot::{Options, Target, translate_project};
use shaderglot_bench::{compute_median, naga_baseline, read_corpus};
use vulkan_host::{Binding, Format, Image, Job, Resource, compile_fullscreen_vertex_shader, compile_wgsl, run_job};

const SIZE: [u32; 2] = [640, 360];
/// A shorter frame time cannot be distinguished from the variance of the compile time.
const MIN_FRAME_MILLISECONDS: f64 = 2.0;

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let corpus = read_corpus(arguments.next().context("usage: drawing DIRECTORY [COUNT]")?.as_ref())?;
    let max_count = arguments.next().map_or(Ok(30), |count| count.parse())?;
    let mut ratios = Vec::new();
    for binaries in corpus.iter().filter_map(compile_binaries) {
        let mut best = [[f64::INFINITY; 2]; 2];
        for _ in 0..5 {
            for (times, code) in best.iter_mut().zip(&binaries) {
                *times =
                    [times[0].min(measure_frame_time(code, SIZE)?), times[1].min(measure_frame_time(code, [2, 2])?)];
            }
        }
        // Each run compiles its pipeline again, so the time of a 2×2 frame is subtracted.
        let [wgsl_time, glsl_time] = best.map(|[full_frame, small_frame]| full_frame - small_frame);
        if wgsl_time.min(glsl_time) >= MIN_FRAME_MILLISECONDS {
            println!("{wgsl_time:.1} ms / {glsl_time:.1} ms = {:.2}", wgsl_time / glsl_time);
            ratios.push(wgsl_time / glsl_time);
        }
        if ratios.len() == max_count {
            break;
        }
    }
    println!("WGSL / GLSL over {} shaders: median {:.2}", ratios.len(), compute_median(ratios.into_iter()));
    Ok(())
}

/// Returns the SPIR-V of the WGSL and of the GLSL, for a single-pass shader without textures or uniforms.
fn compile_binaries(project: &Project) -> Option<[Vec<u32>; 2]> {
    let translation = translate_project(project, &Options { targets: vec![Target::Wgsl], ..Options::default() });
    let [pass] = &translation.passes[..] else { return None };
    if pass.kind != PassKind::Image || !pass.bindings.textures.is_empty() || pass.bindings.uniforms_size > 0 {
        return None;
    }
    let directory = tempfile::tempdir().ok()?;
    fs::write(directory.path().join("shader.frag"), naga_baseline::create_sources(project).first()?).ok()?;
    let mut glslang = Command::new("glslangValidator");
    glslang.args(["-V", "shader.frag"]).current_dir(&directory).output().expect("glslangValidator is installed");
    let glsl_binary = fs::read(directory.path().join("frag.spv")).ok()?;
    Some([
        compile_wgsl(pass.wgsl.as_ref()?).ok()?,
        glsl_binary.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect(),
    ])
}

fn measure_frame_time(fragment: &[u32], [width, height]: [u32; 2]) -> Result<f64> {
    let mut inputs = [0.0f32; 40];
    inputs[..4].copy_from_slice(&[SIZE[0] as f32, SIZE[1] as f32, 1.0, 2.5]);
    let bindings =
        [Binding { group: 0, binding: 0, resource: Resource::Uniform(inputs.map(f32::to_le_bytes).concat()) }];
    let targets = &[Image::new_2d([width, height], Format::R8G8B8A8_UNORM, vec![0; (4 * width * height) as usize])];
    let job = Job::Draw { vertex: &compile_fullscreen_vertex_shader()?, fragment, attributes: &[], targets };
    let start = Instant::now();
    run_job(&job, &bindings, &[])?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}
