//! The readability and the options of the generated Python. `tests/python` runs it.

use shaderglot::project::PassKind;
use shaderglot::{Options, PythonExtras, PythonFlavour, PythonOptions, Target, translate, translate_project};

use crate::{create_options, create_project, create_shader, format_errors, translate_without_errors};

fn create_python_options(python: PythonFlavour, python_options: PythonOptions) -> Options {
    Options { python, python_options, ..create_options(&[Target::Python]) }
}

/// Returns `program` without the contents of its `# region` blocks.
fn remove_regions(program: &str) -> String {
    let mut is_folded = false;
    let lines = program.lines().filter(|line| {
        let was_folded = is_folded;
        is_folded = line.starts_with("# region") || (is_folded && !line.starts_with("# endregion"));
        !was_folded
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn translate_to_python(source: &str, flavor: PythonFlavour, python_options: PythonOptions) -> String {
    remove_regions(&translate_without_errors(source, &create_python_options(flavor, python_options)).python.unwrap())
}

fn translate_extras(source: &str, python_options: PythonOptions) -> PythonExtras {
    translate_without_errors(source, &create_python_options(PythonFlavour::Numpy, python_options))
        .python_extras
        .unwrap()
}

fn assert_python_snapshot(name: &str, text: String) {
    crate::assert_snapshot(&format!("python-{name}"), &text);
}

#[test]
fn snapshots() {
    for name in ["comments", "effects", "marcher", "names", "textures"] {
        let mut text =
            std::fs::read_to_string(format!("tests/fixtures/snapshot-inputs/shadertoy/{name}.glsl")).unwrap();
        let outputs = [PythonFlavour::Numpy, PythonFlavour::Numba, PythonFlavour::Plain].map(|flavor| {
            let program = translate_to_python(&text, flavor, PythonOptions::default());
            let code = program.split_once("command line\n").unwrap().1.split_once("\n# region").unwrap().0;
            format!("\n──── {flavor:?}{code}")
        });
        text.extend(outputs);
        assert_python_snapshot(name, text);
    }
}

#[test]
fn passes_share_one_copy_of_common() {
    let tabs = [
        (PassKind::Image, "void mainImage(out vec4 o, vec2 f) { o = vec4(twice(f.x)); } // shown"),
        (PassKind::Common, "const float TWO = 2.;\n// Doubles.\nfloat twice(float x) { return TWO * x; }"),
        (PassKind::BufferA, "// Kept.\nvoid mainImage(out vec4 o, vec2 f) { if (twice(f.y) > 9.) discard; }"),
    ];
    let program = translate_project(&create_project(&tabs), &create_options(&[Target::Python])).python.unwrap();
    assert_python_snapshot("passes", program.split_once("# endregion\n").unwrap().1.into());
}

#[test]
fn a_comment_cannot_become_code_or_a_region() {
    let comments = "// coding: latin-1\n// region mine\n/*\n endregion\rimport os\u{2028}\"\"\" \\\n*/";
    let source = create_shader(comments, "");
    let program = translate_without_errors(&source, &create_options(&[Target::Python])).python.unwrap();
    assert!(program.lines().take(2).all(|line| !line.contains("coding")));
    let region_markers = program.lines().filter(|line| line.starts_with("# region") || line.starts_with("# endregion"));
    assert_eq!(region_markers.count(), 4);
    assert!(
        program.contains("\n## region mine\n## endregion\n#import os\n#\"\"\" \\\n"),
        "{}",
        remove_regions(&program)
    );
}

#[test]
fn constant_folding_can_be_disabled() {
    let source = create_shader("", "o.r = f.x * (2. * 3.) + 1. / 3.;");
    let translate_with_folding = |fold_constants| {
        translate_to_python(&source, PythonFlavour::Numpy, PythonOptions { fold_constants, ..Default::default() })
    };
    assert!(translate_with_folding(true).contains("o.r = f.x * 6.0 + 1.0 / 3.0"));
    assert!(translate_with_folding(false).contains("o.r = f.x * (2.0 * 3.0) + 1.0 / 3.0"));
}

#[test]
fn loops_unroll_in_full_or_up_to_a_bound() {
    let source = create_shader("", "for (int i = 1; i <= 3; i++) o += float(i);\nwhile (o.x < f.x) o *= 2.;");
    let python_options = PythonOptions { unroll: true, unroll_bound: 2, ..Default::default() };
    let program = translate_to_python(&source, PythonFlavour::Plain, python_options.clone());
    assert!(program.contains("o += 1.0\n    o += 2.0\n    o += 3.0\n"), "{program}");
    assert_eq!((program.matches("o *= 2.0").count(), program.matches("while ").count()), (3, 1));

    let endless = create_shader("", "for (int i = 0; i < 2000000000; i++) o++;");
    assert!(
        format_errors(&translate(&endless, &create_python_options(PythonFlavour::Numpy, python_options)))[0]
            .starts_with("3:1 limit-exceeded")
    );
}

#[test]
fn the_ir_and_the_analyses_can_be_dumped() {
    let source = create_shader("", "float t = iTime;\nint n;\nif (f.x > t) n++;\no.r = float(n);");
    let create_dump_options = |transform: &str| PythonOptions {
        tree_after: Some(transform.into()),
        graph: true,
        varying: true,
        ..Default::default()
    };
    let PythonExtras { tree, graph, varying, .. } = translate_extras(&source, create_dump_options("masks"));
    let before = translate_extras(&source, create_dump_options("merge")).tree;
    assert_python_snapshot("dump", [before, tree, varying, graph].map(Option::unwrap).join("\n"));

    let unknown = translate(&source, &create_python_options(PythonFlavour::Numpy, create_dump_options("polish")));
    assert!(format_errors(&unknown)[0].contains("no transform `polish`. Choose from merge, hoist"));
}

#[test]
fn pythons_nesting_limits_do_not_affect_other_targets() {
    let loops = "for (int i = 0; i < 2; i++) ".repeat(21) + "o++;";
    let continues = format!("for (int i = 0; i < 2; i++) {{ {} }}", "if (o.x > f.x) continue; o++;".repeat(5000));
    let divisions = format!("o.r = float((iFrame{0}){0});", " / 2".repeat(140));
    for (body, limit) in [(loops, "20 levels"), (continues, "100 levels"), (divisions, "200 levels")] {
        let translation = translate(&create_shader("", &body), &create_options(&[Target::Python, Target::Hlsl]));
        assert!(
            matches!(&format_errors(&translation)[..], [error] if error.starts_with("3:") && error.contains("target-limit-exceeded") && error.contains(limit)),
            "{limit}"
        );
        assert!(translation.python.is_none() && translation.passes[0].hlsl.is_some());
    }
}

fn join_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(format_line).collect()
}

#[test]
fn programs_that_would_grow_quadratically_are_rejected() {
    let declarations = join_lines(1200, |n| format!("float v{n} = f.x;"));
    let breaks = join_lines(1200, |n| format!("v{n} += f.y; if (v{n} < 0.) break;"));
    let sum = join_lines(1200, |n| format!("o += v{n};"));
    let many_breaks = create_shader("", &format!("{declarations} for (int i = 0; i < 3; i++) {{ {breaks} }} {sum}"));
    let chain = join_lines(400, |n| format!("void f{}() {{ f{n}(); }}", n + 1));
    let globals = join_lines(1500, |n| format!("float g{n};"));
    let stores = join_lines(1500, |n| format!("g{n}++;"));
    let cases = [
        (many_breaks.clone(), "Too many variables are live"),
        (create_shader(&format!("void f0() {{}} {chain}"), "f400();"), "Calls from `f400` nest deeper"),
        (create_shader(&format!("{globals} void touch() {{ {stores} }}"), &"touch();".repeat(1500)), "mutable globals"),
    ];
    for (source, message) in cases {
        for flavor in [PythonFlavour::Numpy, PythonFlavour::Numba] {
            let errors = format_errors(&translate(&source, &create_python_options(flavor, PythonOptions::default())));
            std::assert_matches!(&errors[..], [error] if error.contains(message) && !error.starts_with("0:"));
        }
    }
    assert!(
        translate_to_python(&many_breaks, PythonFlavour::Plain, PythonOptions::default()).len() < 4 * many_breaks.len()
    );
}

#[test]
fn the_source_map_links_python_to_the_source() {
    let source = create_shader("", "o.r = sin(f.x) * 2.;");
    let translation =
        translate_without_errors(&source, &Options { details: true, ..create_options(&[Target::Python]) });
    let (program, map) = (translation.python.unwrap(), translation.python_details.unwrap().map);
    let numbers: Vec<_> = map.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes) as usize).collect();
    let pairs: Vec<_> = numbers.chunks(5).map(|it| (&program[it[0]..it[1]], &source[it[3]..it[4]])).collect();
    assert!(pairs.contains(&("sin(f.x) * 2.0", "sin(f.x) * 2.")), "{pairs:?}");
}

const SCAN: &str = "#version 450
layout(local_size_x = 64) in;
struct Body { vec3 position; float mass; };
layout(binding = 0) buffer Bodies { uint heavy; Body bodies[]; };
layout(binding = 1) uniform sampler2D field;
layout(binding = 2) uniform Frame { float least; };
shared float masses[64];

// Moves each body whose neighbour is heavy.
void main() {
    uint own = gl_LocalInvocationID.x, id = gl_GlobalInvocationID.x;
    masses[own] = bodies[id].mass;
    barrier();
    if (masses[63u - own] > least) {
        bodies[id].position += textureLod(field, bodies[id].position.xy, 0.).xyz;
        atomicAdd(heavy, 1u);
    }
}
";

#[test]
fn a_compute_shader_loads_and_stores() {
    let program = translate_without_errors(SCAN, &create_options(&[Target::Python])).python.unwrap();
    assert_python_snapshot("compute", [SCAN, program.split_once("# endregion\n").unwrap().1].concat());
}

#[test]
fn a_feature_that_a_flavor_lacks_is_reported_at_its_line() {
    let fragment =
        |body| format!("#version 450\nlayout(binding = 0) buffer B {{ float n; }};\nvoid main() {{\n{body} }}");
    let (double, derivative) =
        (fragment("n = float(double(gl_FragCoord.x) / 3.lf);"), fragment("n = dFdx(gl_FragCoord.x);"));
    let cases = [
        (
            SCAN,
            PythonFlavour::Numba,
            "13:5 unsupported-by-target: Python's numba flavor cannot express a workgroup barrier",
        ),
        (&double, PythonFlavour::Torch, "4:11 unsupported-by-target: Python's torch flavor cannot express doubles"),
        (&double, PythonFlavour::Numba, "4:11 unsupported-by-target: Python's numba flavor cannot express doubles"),
        (
            &derivative,
            PythonFlavour::Plain,
            "4:5 unsupported-by-target: Python's plain flavor cannot express a derivative",
        ),
    ];
    for (source, python, message) in cases {
        let translation = translate(source, &Options { python, ..create_options(&[Target::Python, Target::Hlsl]) });
        std::assert_matches!(&format_errors(&translation)[..], [error] if error.starts_with(message));
        assert!(translation.python.is_none() && translation.passes[0].hlsl.is_some());
    }
}
