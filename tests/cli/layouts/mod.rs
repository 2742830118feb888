//! Seeded random buffer declarations: real compilers check the reflected offsets, and running the output checks its accesses.

mod generator;
mod offsets;
mod values;

use shaderglot::{BoundResource, Options, Target, translate};

fn reflect_resources(source: &str, targets: &[Target]) -> Vec<BoundResource> {
    let translation = translate(source, &Options { targets: targets.to_vec(), ..Options::default() });
    assert_eq!(translation.diagnostics, [], "{source}");
    translation.passes[0].reflection.as_ref().unwrap().resources.clone()
}
