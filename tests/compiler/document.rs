//! Pasting code and dropping files into an open project.

use shaderglot::document::{attach_files, find_unlinked_vertex_tab, paste_code};
use shaderglot::project::{Channel, Credit, Pass, PassKind, Project, Source};

const AURORA: &str = include_str!("../../examples/aurora.glsl");
const VERTEX: &str = "#version 330\nin vec3 position;\nvoid main() { gl_Position = vec4(position, 1); }";
const FRAGMENT: &str = "#version 330\nout vec4 tint;\nvoid main() { tint = vec4(0, 1, 0, 1) * gl_FragCoord.x; }";
const PIXEL: &str = "#include \"Lib\\\\Tint.hlsli\"\nfloat4 main() : SV_Target { return TINT; }";

fn create_code(expression: &str) -> String {
    format!("void mainImage(out vec4 fragColor, in vec2 fragCoord) {{ fragColor = {expression}; }}")
}

/// Common, Buffer A, and an Image tab that reads the buffer and the webcam.
fn create_multipass_project() -> Project {
    let mut image = Pass::new(PassKind::Image, create_code("texelFetch(iChannel0, ivec2(0), 0) * gain()"));
    image.channels[0] = Some(Channel::new(Source::Pass { pass: PassKind::BufferA }));
    image.channels[1] = Some(Channel::new(Source::Webcam));
    let common = Pass::new(PassKind::Common, "float gain() { return 0.5; }");
    let passes = vec![common, Pass::new(PassKind::BufferA, create_code("vec4(iFrame)")), image];
    Project { name: "Old".into(), passes, pasted: false, credit: Some(Credit::default()) }
}

fn create_file_project(files: &[(&str, &str)]) -> Project {
    Project { passes: files.iter().map(|&(name, code)| Pass::file(name, code)).collect(), ..Project::default() }
}

fn get_titles(project: &Project) -> Vec<&str> {
    project.passes.iter().map(Pass::title).collect()
}

/// The tab titles after `files` are dropped on `open_files`, joined by spaces.
fn drop_files(open_files: &[(&str, &str)], files: &[(&str, &str)]) -> Option<String> {
    let files = files.iter().map(|&(name, code)| (name.into(), code.into())).collect();
    attach_files(&create_file_project(open_files), files).map(|project| get_titles(&project).join(" "))
}

#[test]
fn unrelated_code_inherits_nothing() {
    assert_eq!(paste_code(&create_multipass_project(), 2, AURORA, &[]), Some(Project::parse(AURORA).unwrap()));
}

#[test]
fn an_edited_copy_is_the_same_project() {
    let project = Project::parse(AURORA).unwrap();
    let gradient = include_str!("../../examples/gradient.glsl");
    for copy in [
        AURORA.replace("0.5", "0.6").replace("uv", "coordinate"),
        AURORA.replace('\n', "\r\n").replace("    ", "\t"),
        format!("/* {gradient} */{AURORA}"),
        [AURORA, include_str!("../../examples/arcades.glsl"), include_str!("../../examples/mirrors.glsl")].concat(),
    ] {
        assert_eq!(paste_code(&project, 0, &copy, &[]), None, "{copy}");
    }
}

#[test]
fn no_example_is_an_edited_copy_of_another() {
    let paths = std::fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "glsl")).collect();
    let mut sources: Vec<_> = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert!(sources.len() > 10);
    sources.extend(["vec4(1.0, 0.0, 0.0, 1.0)", "vec4(0.0, 0.0, 1.0, 1.0)"].map(create_code));
    for old in &sources {
        for new in &sources {
            assert_eq!(paste_code(&Project::parse(old).unwrap(), 0, new, &[]).is_none(), old == new, "{old}\n{new}");
        }
    }
}

#[test]
fn pending_tabs_and_their_bindings_are_kept() {
    let mut project = create_multipass_project();
    project.passes[0].code = "const float UNUSED = 1.0;".into();
    let result = paste_code(&project, 2, AURORA, &[0, 1]).unwrap();
    assert_eq!(get_titles(&result), ["Common", "Buffer A", "Image"]);
    assert_eq!(result.passes[2].channels, [project.passes[2].channels[0].clone(), None, None, None]);
    assert_eq!((result.name.as_str(), result.credit), ("", None));
}

#[test]
fn common_is_kept_only_for_the_code_that_needs_it() {
    let project = create_multipass_project();
    let uses_common = create_code("vec4(sin(iTime), gain(), fragCoord)");
    assert_eq!(get_titles(&paste_code(&project, 2, &uses_common, &[]).unwrap()), ["Common", "Image"]);
    let redefines_common = format!("float gain() {{ return 2.0; }}\n{uses_common}");
    assert_eq!(get_titles(&paste_code(&project, 2, &redefines_common, &[0]).unwrap()), ["Image"]);
    assert_eq!(get_titles(&paste_code(&project, 2, AURORA, &[0]).unwrap()), ["Image"]);
}

#[test]
fn a_replaced_buffer_leaves_the_other_tabs() {
    let project = create_multipass_project();
    let result = paste_code(&project, 1, AURORA, &[]).unwrap();
    assert_eq!((&result.name, &result.passes[2]), (&project.name, &project.passes[2]));
}

#[test]
fn a_pasted_stage_keeps_its_linked_stage_and_a_complete_shader_does_not() {
    let project = create_file_project(&[("a.vert", VERTEX), ("a.frag", FRAGMENT)]);
    let stage = "void main() { gl_FragColor = vec4(sin(2.0)); }";
    assert_eq!(get_titles(&paste_code(&project, 1, stage, &[]).unwrap()), ["a.vert", "a.frag"]);
    for shader in [AURORA, PIXEL] {
        assert_eq!(get_titles(&paste_code(&project, 1, shader, &[]).unwrap()), ["Image"]);
    }
    assert_eq!(paste_code(&project, 2, stage, &[]), None);
}

#[test]
fn a_vertex_shader_is_unlinked_only_if_it_causes_the_errors() {
    let find_tab =
        |code: &str, tab| find_unlinked_vertex_tab(&create_file_project(&[("a.vert", VERTEX), ("a.frag", code)]), tab);
    let reads_normal = "#version 330\nin vec3 normal;\nout vec4 tint;\nvoid main() { tint = vec4(normal, 1); }";
    assert_eq!(find_tab(reads_normal, 1), Some(0));
    assert_eq!(find_tab(reads_normal, 0), None);
    assert_eq!(find_tab(reads_normal, 2), None);
    assert_eq!(find_tab(FRAGMENT, 1), None);
    assert_eq!(find_tab(&reads_normal.replace("(normal", "(undeclared"), 1), None);
}

#[test]
fn headers_are_attached_whatever_their_directory_or_case() {
    let open = [("main.hlsl", PIXEL)];
    let (tint, base) = (("tint.HLSLI", "#include \"../base.txt\""), ("base.txt", "#define TINT 1"));
    assert_eq!(drop_files(&open, &[base, tint]).unwrap(), "main.hlsl base.txt tint.HLSLI");
    assert_eq!(drop_files(&open, &[("unused.h", "")]).unwrap(), "main.hlsl unused.h");
    assert_eq!(drop_files(&[open[0], tint], &[(tint.0, "#define TINT 2")]).unwrap(), "main.hlsl tint.HLSLI");
    assert_eq!(drop_files(&open, &[tint, ("other.hlsl", PIXEL)]), None);
}

#[test]
fn vertex_and_fragment_shaders_pair_in_either_order() {
    let (vertex, fragment) = (("a.vert", VERTEX), ("a.frag", FRAGMENT));
    assert_eq!(drop_files(&[vertex], &[fragment]).unwrap(), "a.vert a.frag");
    assert_eq!(drop_files(&[fragment], &[("vertex.glsl", VERTEX)]).unwrap(), "vertex.glsl a.frag");
    assert_eq!(drop_files(&[vertex, fragment], &[fragment]).unwrap(), "a.vert a.frag");
    assert_eq!(drop_files(&[vertex, fragment], &[("b.frag", FRAGMENT)]), None);
    assert_eq!(drop_files(&[fragment], &[("b.frag", FRAGMENT)]), None);
    assert_eq!(drop_files(&[vertex], &[("a.frag", AURORA)]), None);
    assert_eq!(drop_files(&[fragment], &[("a.frag", AURORA)]), None);
}
