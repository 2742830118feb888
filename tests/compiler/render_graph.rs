//! Tests of the planners: pass order, resources, samplers and parameters.

use shaderglot::project::{Channel, Filter, Pass, PassKind, Project, Source, Wrap};
use shaderglot::*;

fn plan_graph(project: &Project, values: &[(&str, Vec<f64>)]) -> Result<RenderGraph, String> {
    let translation = translate_project(project, &Options { targets: vec![], ..Options::default() });
    assert!(!translation.passes.is_empty(), "{:?}", translation.diagnostics);
    translation.plan_graph(project, &values.iter().map(|(name, value)| (name.to_string(), value.clone())).collect())
}

fn create_pass(kind: PassKind, color: &str, sources: &[(PassKind, Filter, Wrap)]) -> Pass {
    let mut pass = Pass::new(kind, format!("void mainImage(out vec4 color, vec2 position) {{ color = {color}; }}"));
    for (channel, &(source, filter, wrap)) in pass.channels.iter_mut().zip(sources) {
        *channel = Some(Channel { filter, wrap, ..Channel::new(Source::Pass { pass: source }) });
    }
    pass
}

fn create_project(passes: Vec<Pass>) -> Project {
    Project { passes, ..Project::default() }
}

fn list_pass_names(graph: &RenderGraph, output: usize) -> Vec<&str> {
    graph.outputs[output].passes.iter().map(|&index| &graph.passes[index].name[..]).collect()
}

fn list_textures(pass: &RenderPass) -> Vec<&TextureView> {
    let textures = pass.bindings.iter().map(|binding| &binding.resource);
    textures.filter_map(|it| if let BindingResource::Texture(view) = it { Some(view) } else { None }).collect()
}

#[test]
fn buffers_run_in_tab_order_and_read_the_previous_frame_of_later_passes() {
    let sources = [(PassKind::BufferA, Filter::Linear, Wrap::Clamp), (PassKind::BufferB, Filter::Linear, Wrap::Clamp)];
    let color = "texture(iChannel0, position) + texture(iChannel1, position)";
    let kinds = [PassKind::Image, PassKind::BufferB, PassKind::BufferA];
    let graph = plan_graph(&create_project(kinds.map(|kind| create_pass(kind, color, &sources)).into()), &[]).unwrap();
    assert_eq!(list_pass_names(&graph, 0), ["Buffer B", "Buffer A", "Image"]);
    let is_previous = |view: &TextureView| matches!(view.source, TextureSource::Image { is_previous_frame: true, .. });
    let actual: Vec<Vec<_>> =
        graph.passes.iter().map(|pass| list_textures(pass).into_iter().map(is_previous).collect()).collect();
    assert_eq!(actual, [[true, true], [true, false], [false, false]]);
}

#[test]
fn a_buffer_has_one_wrap_mode_in_the_project_and_one_filter_in_a_pass() {
    let buffer = PassKind::BufferA;
    let passes = vec![
        create_pass(
            buffer,
            "vec4(0)",
            &[(buffer, Filter::Nearest, Wrap::Clamp), (buffer, Filter::Mipmap, Wrap::Clamp)],
        ),
        create_pass(PassKind::Image, "vec4(0)", &[(buffer, Filter::Linear, Wrap::Repeat)]),
    ];
    let graph = plan_graph(&create_project(passes), &[]).unwrap();
    let actual: Vec<_> = graph.channels.iter().flatten().flatten().map(|it| (it.filter, it.wrap)).collect();
    assert_eq!(actual, [Filter::Mipmap, Filter::Mipmap, Filter::Linear].map(|filter| (filter, Wrap::Repeat)));
}

#[test]
fn only_a_sampled_channel_needs_filtering() {
    let color = "texelFetch(iChannel0, textureSize(iChannel0, 0), 0) + texture(iChannel1, position)";
    let image = create_pass(PassKind::Image, color, &[(PassKind::BufferA, Filter::Linear, Wrap::Clamp); 2]);
    let graph = plan_graph(&create_project(vec![image]), &[]).unwrap();
    assert_eq!(Vec::from_iter(list_textures(&graph.passes[0]).iter().map(|it| it.needs_filtering)), [false, true]);
}

#[test]
fn an_unbound_channel_is_inferred_only_in_pasted_code() {
    for (pasted, expected) in [(true, TextureSource::Media(0)), (false, TextureSource::Blank)] {
        let image = create_pass(PassKind::Image, "texture(iChannel2, position)", &[]);
        let graph = plan_graph(&Project { pasted, ..create_project(vec![image]) }, &[]).unwrap();
        assert_eq!(list_textures(&graph.passes[0])[0].source, expected);
        assert_eq!(graph.channels[0][2].is_some_and(|channel| channel.is_inferred), pasted);
    }
}

#[test]
fn the_image_pass_cannot_be_read() {
    let image = create_pass(PassKind::Image, "vec4(0)", &[(PassKind::Image, Filter::Linear, Wrap::Clamp)]);
    let error = plan_graph(&create_project(vec![image]), &[]).unwrap_err();
    assert_eq!(error, "iChannel0 of Image: Image cannot be read.");
}

#[test]
fn a_dispatch_runs_before_the_draw_that_shares_its_buffer() {
    let buffer = "#version 450\nlayout(std430, binding = 0) buffer Data { uint values[]; };\n";
    let fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(values[0]); }";
    let compute = "layout(local_size_x = 8) in; void main() { atomicAdd(values[0], 1u); }";
    let files = [("draw.frag", fragment), ("count.comp", compute)];
    let passes = files.map(|(name, code)| Pass::file(name, format!("{buffer}{code}")));
    let graph = plan_graph(&create_project(passes.into()), &[]).unwrap();
    assert_eq!(list_pass_names(&graph, 0), ["count.comp", "draw.frag"]);
    assert_eq!(Vec::from_iter(graph.buffers.iter().map(|buffer| buffer.has_atomics)), [true]);
    assert_eq!(graph.outputs[1].resource, OutputResource::Buffer(0));
}

#[test]
fn an_effect_has_its_passes_and_parameters_and_serializes_to_json() {
    let code = "
        uniform float2 Gain < ui_min = 0.1; ui_max = 4.0; > = float2(1.0, 2.0);
        texture Scratch { Width = 8; Height = 4; Format = RGBA16F; };
        sampler ScratchSampler { Texture = Scratch; };
        float4 Vertex(uint id : SV_VertexID) : SV_Position { return id; }
        float4 Write() : SV_Target { return Gain.xyxy; }
        float4 Read() : SV_Target { return tex2D(ScratchSampler, 0.5); }
        technique Main {
            pass { VertexShader = Vertex; PixelShader = Write; RenderTarget = Scratch; }
            pass { VertexShader = Vertex; PixelShader = Read; }
        }";
    let graph = plan_graph(&create_project(vec![Pass::file("a.fx", code)]), &[("Gain", vec![3.0])]).unwrap();
    let [write, read] = &graph.passes[..] else { panic!("expected two passes: {:?}", graph.passes) };
    let index = write.iter_written_images().next().unwrap();
    assert_eq!((&graph.images[index].format[..], graph.images[index].size), ("rgba16float", ImageSize::Fixed([8, 4])));
    assert_eq!(list_textures(read)[0].source, TextureSource::Image { index, is_previous_frame: false });
    let parameter = &serde_json::to_value(&graph).unwrap()["parameters"][0];
    let actual = ["name", "default", "value", "min", "max"].map(|field| parameter[field].to_string());
    assert_eq!(actual, ["\"Gain\"", "[1.0,2.0]", "[3.0,2.0]", "0.1", "4.0"]);
}
