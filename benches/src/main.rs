//! Benchmarks each target against naga's GLSL frontend. The optional argument is a directory of .glsl or .json shaders.

use std::hint::black_box;
use std::time::Instant;
use std::{env, io, panic};

use shaderglot::project::Project;
use shaderglot::{Options, Severity, Target, translate_project};
use shaderglot_bench::{compute_median, generate_raymarcher, naga_baseline, read_corpus};

const TARGETS: [(Target, &str); 4] =
    [(Target::Wgsl, "WGSL"), (Target::Hlsl, "HLSL"), (Target::Spirv, "SPIR-V"), (Target::Python, "Python")];

fn main() -> io::Result<()> {
    // naga panics on a few real shaders, which counts as a rejection.
    panic::set_hook(Box::new(|_| {}));
    println!("| Shaders | Target | Timed | Shaderglot, ms | naga, ms | naga / Shaderglot |\n|---|---|--:|--:|--:|--:|");
    for (name, copy_count, run_count) in [("Small", 1, 200), ("Large", 50, 20)] {
        let source = generate_raymarcher(copy_count);
        let name = format!("{name}, {} lines", source.lines().count());
        print_results(&name, &[Project::parse(&source).map_err(io::Error::other)?], run_count);
    }
    if let Some(directory) = env::args_os().nth(1) {
        let mut corpus = read_corpus(directory.as_ref())?;
        print_results("Corpus", &corpus, 3);
        corpus.sort_by_key(|project| project.passes.iter().map(|pass| pass.code.len()).sum::<usize>());
        print_results("Largest 10% of the corpus", &corpus[corpus.len() * 9 / 10..], 3);
    }
    Ok(())
}

/// Returns the duration of `work` in milliseconds, or `None` if it fails.
fn measure_time(work: impl Fn() -> bool) -> Option<f64> {
    let start = Instant::now();
    let succeeded = panic::catch_unwind(panic::AssertUnwindSafe(work)).unwrap_or(false);
    succeeded.then(|| start.elapsed().as_secs_f64() * 1000.0)
}

/// Prints medians over the shaders that both translators accept. Each time is the minimum of `run_count` runs.
/// The translators alternate, so that system load affects both equally.
fn print_results(name: &str, projects: &[Project], run_count: u32) {
    for (target, target_name) in TARGETS {
        let options = Options { targets: vec![target], ..Options::default() };
        let has_baseline = target != Target::Python;
        let best_times = |project: &Project| {
            let sources = naga_baseline::create_sources(project);
            let shaderglot = || {
                black_box(translate_project(project, &options))
                    .diagnostics
                    .iter()
                    .all(|diagnostic| diagnostic.severity != Severity::Error)
            };
            let naga = || {
                !has_baseline
                    || sources.iter().all(|source| black_box(naga_baseline::translate(source, target)).is_some())
            };
            (0..run_count).try_fold([f64::INFINITY; 2], |best, _| {
                Some([best[0].min(measure_time(shaderglot)?), best[1].min(measure_time(naga)?)])
            })
        };
        let times: Vec<_> = projects.iter().filter_map(best_times).collect();
        let [shaderglot, naga] = [0, 1].map(|index| compute_median(times.iter().map(|pair| pair[index])));
        let ratio = compute_median(times.iter().map(|[shaderglot, naga]| naga / shaderglot));
        let baseline_columns = if has_baseline { format!("{naga:.3} | {ratio:.2}") } else { " | ".into() };
        println!(
            "| {name} | {target_name} | {} of {} | {shaderglot:.3} | {baseline_columns} |",
            times.len(),
            projects.len()
        );
    }
}
