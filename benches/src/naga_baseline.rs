//! The baseline of the benchmarks: naga's GLSL frontend, validator and backends.

use naga::back::{hlsl, spv, wgsl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderglot::Target;
use shaderglot::project::{Dimension, PassKind, Project};

/// Wraps each pass in a complete Vulkan GLSL shader, as naga requires. This step is not timed.
pub fn create_sources(project: &Project) -> Vec<String> {
    let (common, render_passes): (Vec<_>, Vec<_>) =
        project.passes.iter().partition(|pass| pass.kind == PassKind::Common);
    let source = |pass: &shaderglot::project::Pass| {
        let mut text = String::from(
            "#version 450\n#define HW_PERFORMANCE 1\nlayout(location = 0) out vec4 hostColor;\n\
             layout(binding = 0) uniform Inputs { vec3 iResolution; float iTime; vec4 iMouse; vec4 iDate; \
             float iTimeDelta; float iFrameRate; int iFrame; float iSampleRate; vec4 iChannelTime; \
             vec3 iChannelResolution[4]; };\n",
        );
        for (index, channel) in pass.channels.iter().enumerate() {
            let dimension = match channel.as_ref().map(|channel| channel.source.dimension()) {
                None => continue,
                Some(Dimension::Flat) => "2D",
                Some(Dimension::Cube) => "Cube",
                Some(Dimension::Volume) => "3D",
            };
            let (texture, sampler) = (2 + 2 * index, 3 + 2 * index);
            text += &format!(
                "layout(binding = {texture}) uniform texture{dimension} hostTexture{index};\n\
                 layout(binding = {sampler}) uniform sampler hostSampler{index};\n\
                 #define iChannel{index} sampler{dimension}(hostTexture{index}, hostSampler{index})\n"
            );
        }
        for tab in common.iter().copied().chain([pass]) {
            text += &tab.code;
            text.push('\n');
        }
        let call = match pass.kind {
            PassKind::Sound => "hostColor = mainSound(0, gl_FragCoord.x).xyxy",
            PassKind::CubeA => "mainCubemap(hostColor, gl_FragCoord.xy, vec3(0), gl_FragCoord.xyz)",
            _ => "mainImage(hostColor, gl_FragCoord.xy)",
        };
        format!("{text}void main() {{ {call}; }}\n")
    };
    render_passes.into_iter().map(source).collect()
}

/// Returns the size of the output, or `None` if naga rejects the shader or does not support `target`.
pub fn translate(source: &str, target: Target) -> Option<usize> {
    let module = naga::front::glsl::Frontend::default().parse(&naga::ShaderStage::Fragment.into(), source).ok()?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).ok()?;
    match target {
        Target::Wgsl => Some(wgsl::write_string(&module, &info, wgsl::WriterFlags::empty()).ok()?.len()),
        Target::Hlsl => {
            let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).ok()?;
            Some(text.len())
        }
        Target::Spirv => Some(spv::write_vec(&module, &info, &spv::Options::default(), None).ok()?.len()),
        _ => None,
    }
}
