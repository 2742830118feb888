use super::*;
use crate::project::Project;
use crate::testing::{Host, compile, create_compute, create_fragment, create_shadertoy};

/// Returns the first output of each pixel of the quad at the origin. It is empty if the pixel was discarded.
fn run_quad(project: &Project) -> Vec<Vec<f32>> {
    let outputs = Host::default().execute(&compile(project)).unwrap().outputs;
    outputs[..4].iter().map(|it| it.values().flatten().map(|value| value.as_f32()).collect()).collect()
}

/// Returns `color` at the top-left pixel, where `v` is `(-1, -0.5, 0.5, 0)`.
fn run_pixel(source: &str) -> Vec<f32> {
    run_quad(&create_fragment(source)).swap_remove(0)
}

/// Runs one workgroup, and returns the first words of the first buffer.
fn run_workgroup(source: &str, word_count: usize) -> (Vec<u32>, Vec<Hazard>) {
    let host = Host { values: Some(Default::default()), workgroup_count: [1; 3], ..Host::default() };
    let outcome = host.execute(&compile(&create_compute(source))).unwrap();
    let words = outcome.resources.buffers[0].as_chunks().0[..word_count].iter().map(|&word| u32::from_le_bytes(word));
    (words.collect(), outcome.hazards.into_iter().collect())
}

/// Evaluates `lookup` on the sampler `s` of type `sampler_type`, and returns the texel in 255ths.
fn sample(sampler: Sampler, sampler_type: &str, lookup: &str) -> Vec<f32> {
    let source = format!("layout(binding = 0) uniform {sampler_type} s; void main() {{ color = vec4({lookup}); }}");
    let module = compile(&create_fragment(&source));
    let mut resources = Host::default().bind_new_resources(&module);
    resources.samplers.fill(sampler);
    let read_pixel =
        |lane: usize, _: &_| Some([lane % 2, lane / 2].into_iter().map(|it| Value::Uint(it as u32)).collect());
    let mut machine = Machine::with_inputs(&module, &mut resources, 4, read_pixel);
    machine.run().unwrap();
    machine.get_outputs(0).unwrap()[0].1.iter().map(|value| (255.0 * value.as_f32()).round()).collect()
}

#[test]
fn control_flow_follows_the_source() {
    let source = "
        int find(int limit) { for (int i = 0;; i++) { if (i * i > limit) return i; } }
        void main() {
            int i = 0;
            do { if (++i == 2) continue; color.x += i; } while (i < 4);
            switch (int(v.x)) { case -1: color.y += 1.; default: color.y += 10.; break; case 0: color.y += 100.; }
            while (true) { switch (i++) { case 4: continue; } break; }
            color.zw = vec2(i, find(10));
        }";
    assert_eq!(run_pixel(source), [8.0, 11.0, 6.0, 4.0]);
}

#[test]
fn arguments_are_copied_in_and_out() {
    let source = "
        float g = 1.;
        float update(inout float a, out vec2 b) { a += 2.; b.y = g; return b.x; }
        void main() { vec3 p = vec3(5); float x = update(g, p.zx); color = vec4(g, p.x, p.z, x); }";
    assert_eq!(run_pixel(source), [3.0, 1.0, 0.0, 0.0]);
}

#[test]
fn logical_operators_and_ternaries_skip_operands() {
    let source =
        "void main() { v.x > 0. && ++color.x > 0.; v.x > 0. || ++color.y > 0.; v.x < 0. ? color.z++ : color.w++; }";
    assert_eq!(run_pixel(source), [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn webgl_folding_rules_apply_only_to_constants() {
    let source =
        "void mainImage(out vec4 o, vec2 p) { float a = 1.; o = vec4(sqrt(-1.), isnan(sqrt(-a)), a + (a = 5.), 1); }";
    assert_eq!(run_quad(&create_shadertoy(source))[0], [0.0, 1.0, 10.0, 1.0]);
}

#[test]
fn derivatives_are_differences_within_the_quad() {
    // Under Vulkan's conventions y points down. `v.z` is `0.25 * x * y + 0.5`.
    let source = "layout(set = 0, binding = 0) uniform U { float unused; };
        void main() { color = vec4(dFdxFine(v.z), dFdyFine(v.z), dFdxCoarse(v.z), fwidth(v.w)); }";
    let expected = [[0.0, 0.0, 0.0, 3.0], [0.0, 0.25, 0.0, 3.0], [0.25, 0.0, 0.0, 3.0], [0.25, 0.25, 0.0, 3.0]];
    assert_eq!(run_quad(&create_fragment(source)), expected);
}

#[test]
fn pixels_reconverge_after_a_divergent_loop() {
    let source = "void main() { for (float i = v.x; i < 0.; i++) color.x = dFdx(v.x); color.y = dFdx(v.x); }";
    assert_eq!(run_pixel(source), [0.0, 1.0, 0.0, 0.0]);
    let hazards = Host::default().execute(&compile(&create_fragment(source))).unwrap().hazards;
    assert_eq!(hazards, [Hazard::DivergentDerivative].into());
}

#[test]
fn a_discarded_pixel_serves_derivatives_and_does_not_store() {
    let project = create_fragment(
        "layout(binding = 0) buffer B { uint count; };
        void main() { if (v.x == -1.) discard; color = vec4(dFdx(v.x)); atomicAdd(count, 1u); }",
    );
    assert_eq!(run_quad(&project), [vec![], vec![1.0; 4], vec![], vec![1.0; 4]]);
    assert_eq!(Host::default().execute(&compile(&project)).unwrap().resources.buffers[0][0], 6);
}

#[test]
fn barriers_order_accesses_to_shared_memory() {
    let source = "layout(binding = 0) buffer B { uint result[5]; }; shared uint values[4];
        void main() {
            uint i = gl_LocalInvocationIndex;
            values[i] = 10u * i;
            barrier();
            result[i] = values[3u - i];
            atomicMax(result[4], i + 1u);
        }";
    assert_eq!(run_workgroup(source, 5), (vec![30, 20, 10, 0, 4], vec![]));
    assert_eq!(run_workgroup(&source.replace("barrier", "if (i < 2u) barrier"), 0).1, [Hazard::DivergentBarrier]);
}

#[test]
fn out_of_bounds_accesses_are_hazards() {
    let source = "layout(binding = 0) buffer B { uint first[2]; uint rest[]; };
        void main() { uint far = 1000u + gl_LocalInvocationIndex; rest[far] = 7u; first[far] = rest[far] + 1u; }";
    assert_eq!(run_workgroup(source, 3), (vec![0, 1, 0], vec![Hazard::IndexOutOfBounds]));
}

#[test]
fn storage_images_round_to_their_format() {
    let source = "layout(binding = 0) buffer B { uvec4 result; }; layout(binding = 1, rg8) uniform image2D image;
        void main() { imageStore(image, ivec2(1), vec4(0.3, 2, 1, 0)); result = uvec4(1000. * imageLoad(image, ivec2(1))); }";
    assert_eq!(run_workgroup(source, 4).0, [301, 1000, 0, 1000]);
}

#[test]
fn samplers_filter_and_wrap() {
    let (linear, lookup) = (Sampler::default(), "textureLod(s, vec2(1.3125, 0.5), 0.)");
    let with_mode = |mode| Sampler { address_modes: [mode; 3], ..linear };
    assert_eq!(sample(linear, "sampler2D", lookup), [192.0, 96.0, 200.0, 255.0]);
    assert_eq!(sample(with_mode(AddressMode::Repeat), "sampler2D", lookup)[0], 48.0);
    assert_eq!(sample(with_mode(AddressMode::MirrorRepeat), "sampler2D", lookup)[0], 144.0);
    assert_eq!(sample(Sampler { mag_filter: Filter::Nearest, ..linear }, "sampler2D", lookup)[1], 128.0);
    assert_eq!(sample(linear, "sampler2D", "textureOffset(s, vec2(0.125), ivec2(2, 1))")[..2], [128.0, 64.0]);
}

#[test]
fn the_mip_level_follows_the_gradients() {
    // Each level has 50 less blue. `v.xy` changes by 1 from pixel to pixel, which is four texels.
    let get_blue =
        |mipmap_filter, lookup| sample(Sampler { mipmap_filter, ..Sampler::default() }, "sampler2D", lookup)[2];
    assert_eq!(get_blue(Some(Filter::Linear), "texture(s, 0.5 * v.xy)"), 150.0);
    assert_eq!(get_blue(Some(Filter::Linear), "texture(s, 0.5 * v.xy, 0.5)"), 125.0);
    assert_eq!(get_blue(Some(Filter::Nearest), "textureLod(s, v.xy, 1.6)"), 100.0);
    assert_eq!(get_blue(Some(Filter::Linear), "textureGrad(s, v.xy, vec2(0), vec2(0, 9))"), 100.0);
    assert_eq!(get_blue(None, "textureLod(s, v.xy, 2.)"), 200.0);
}

#[test]
fn lookups_select_faces_slices_and_layers() {
    // Slice `z` has `200 * (1 - z / 8)` blue.
    let get_blue = |sampler_type, lookup| sample(Sampler::default(), sampler_type, lookup)[2];
    assert_eq!(get_blue("samplerCube", "texture(s, vec3(0.1, -2, 0.3))"), 125.0);
    assert_eq!(get_blue("sampler3D", "texture(s, vec3(0, 0, 0.1875))"), 194.0);
    assert_eq!(get_blue("sampler2DArray", "texture(s, vec3(0, 0, 9))"), 125.0);
    assert_eq!(sample(Sampler::default(), "samplerCube", "texture(s, vec3(1, 0.75, -0.25))")[..2], [128.0, 0.0]);
}

#[test]
fn gathers_and_comparisons_read_the_bilinear_footprint() {
    assert_eq!(sample(Sampler::default(), "sampler2D", "textureGather(s, vec2(0.5), 1)"), [128.0, 128.0, 64.0, 64.0]);
    let greater = Sampler { comparison: Some(BinaryOp::Gt), ..Sampler::default() };
    assert_eq!(sample(Sampler::default(), "sampler2DShadow", "texture(s, vec3(0.4375, 0.5, 0.3))")[0], 64.0);
    assert_eq!(sample(greater, "sampler2DShadow", "texture(s, vec3(0.4375, 0.5, 0.3))")[0], 191.0);
}

#[test]
fn a_machine_resumes_after_its_step_budget() {
    let module = compile(&create_fragment("void main() { while (color.x < 500.) color.x++; }"));
    let mut resources = Resources::default();
    let mut machine = Machine::with_inputs(&module, &mut resources, 1, |_, _| None);
    machine.step_budget = 100;
    assert!(matches!(machine.run(), Err(Trap::StepBudgetExhausted(_))));
    assert!(machine.get_outputs(0).is_none());
    machine.step_budget = 1000;
    assert_eq!(machine.run(), Ok(()));
    assert_eq!(machine.get_outputs(0).unwrap()[0].1[0], Value::Float(500.0));
}

#[test]
fn an_unbound_texture_traps() {
    let module = compile(&create_fragment("uniform sampler2D s; void main() { color = texelFetch(s, ivec2(0), 0); }"));
    let result = Machine::with_inputs(&module, &mut Resources::default(), 1, |_, _| None).run();
    assert!(matches!(result, Err(Trap::UnboundHandle(_))));
}

#[test]
fn stepping_shows_the_call_stack_and_variables() {
    let project = create_fragment(
        "int twice(int n) { return 2 * n; }
        void main() { int sum = 1; for (int i = 0; i < 2; i++) { sum = twice(sum); } color.x = sum; }",
    );
    let (module, code, mut resources) = (compile(&project), &project.passes[0].code, Resources::default());
    let base = module.functions[0].span.start as usize - code.find("int twice").unwrap();
    let (mut machine, mut lines) = (Machine::with_inputs(&module, &mut resources, 1, |_, _| None), Vec::new());
    while machine.step(0).unwrap() {
        let frames = machine.get_call_stack(0);
        let Some(Frame { function, span, variables }) =
            frames.last().filter(|frame| frame.span != module[frame.function].span)
        else {
            continue;
        };
        let format_variable =
            |&var: &VarId| format!("{}={}", &module[module[var].name], machine.read_variable(0, var)[0].as_i64());
        let (name, values) = (
            &module[module[*function].name],
            Vec::from_iter(variables.iter().filter(|&&var| !module[var].span.is_none()).map(format_variable)),
        );
        let text = &code[span.start as usize - base..span.end as usize - base];
        lines.push(format!("{} {name} [{}] {text}", frames.len(), values.join(" ")));
    }
    insta::assert_snapshot!(lines.join("\n"), @"
    1 main [] int sum = 1;
    1 main [sum=1] for (int i = 0; i < 2; i++) { sum = twice(sum); }
    1 main [sum=1] int i = 0;
    1 main [sum=1 i=0] sum = twice(sum);
    2 twice [n=1] return 2 * n;
    1 main [sum=2 i=0] i++
    1 main [sum=2 i=1] sum = twice(sum);
    2 twice [n=2] return 2 * n;
    1 main [sum=4 i=1] i++
    1 main [sum=4] color.x = sum;
    1 main [sum=4] }
    ");
}
