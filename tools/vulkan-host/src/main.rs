//! Draws one frame of a single-pass shader's SPIR-V on plain Vulkan, binding only what the output's opening comment
//! specifies. It checks the output's orientation and values independently of Shaderglot's renderer.

use std::fs::{self, File};
use std::io::Cursor;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use shaderglot::project::{Channel, Filter, PassKind, Project, Source, Wrap};
use vulkan_host::{Binding, Format, Image, Job, Resource, compile_fullscreen_vertex_shader, run_job};

const SIZE: [u32; 2] = [128, 64];
/// The user-defined uniforms are all zero. No uniform buffer requirements to be larger.
const USER_UNIFORMS_SIZE: usize = 65_536;
const FRAME: u32 = 2;
const FRAME_RATE: f32 = 60.0;
const START_TIME: f64 = 2.5;

fn main() -> Result<()> {
    let arguments = xflags::parse_or_exit! {
        /// The SPIR-V is DXC's, compiled from the generated HLSL with the flags in its opening comment.
        optional --hlsl
        /// Shadertoy JSON, which specifies the channels.
        required project: PathBuf
        /// The Image pass as SPIR-V.
        required spirv: PathBuf
        /// The PNG file to write: frame 2 at 128×64, at 60 frames a second from time 2.5.
        required output: PathBuf
    };
    let project = Project::parse(&fs::read_to_string(&arguments.project)?)?;
    let image = project.passes.iter().find(|pass| pass.kind == PassKind::Image).context("there is no Image pass")?;
    let get_binding_numbers =
        |index: u32| if arguments.hlsl { [2 + index, 18 + index] } else { [2 + 2 * index, 3 + 2 * index] };
    let channels = image.channels.iter().map(|channel| load_channel(channel.as_ref())).collect::<Result<Vec<_>>>()?;

    let time = (START_TIME + f64::from(FRAME) / f64::from(FRAME_RATE)) as f32;
    let mut inputs = [0.0; 40];
    inputs[..4].copy_from_slice(&[SIZE[0] as f32, SIZE[1] as f32, 1.0, time]);
    inputs[12..16].copy_from_slice(&[1.0 / FRAME_RATE, FRAME_RATE, f32::from_bits(FRAME), 44_100.0]);
    for (index, (texture, _)) in channels.iter().enumerate().filter(|(index, _)| image.channels[*index].is_some()) {
        inputs[20 + 4 * index..][..3].copy_from_slice(&[texture.size[0] as f32, texture.size[1] as f32, 1.0]);
    }

    let fragment = ash::util::read_spv(&mut File::open(&arguments.spirv)?)?;
    let mut resources = vec![
        (0, Resource::Uniform(inputs.map(f32::to_le_bytes).concat())),
        (1, Resource::Uniform(vec![0; USER_UNIFORMS_SIZE])),
    ];
    for (index, (texture, sampler)) in (0..).zip(channels) {
        resources.extend(get_binding_numbers(index).into_iter().zip([Resource::Texture(texture), sampler]));
    }
    let bindings: Vec<_> =
        resources.into_iter().map(|(binding, resource)| Binding { group: 0, binding, resource }).collect();
    let targets = &[Image::new_2d(SIZE, Format::R8G8B8A8_UNORM, vec![0; (4 * SIZE[0] * SIZE[1]) as usize])];
    let job = Job::Draw { vertex: &compile_fullscreen_vertex_shader()?, fragment: &fragment, attributes: &[], targets };
    let pixels = run_job(&job, &bindings, &[])?.targets.remove(0);
    let mut encoder = png::Encoder::new(File::create(&arguments.output)?, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}

fn load_channel(channel: Option<&Channel>) -> Result<(Image, Resource)> {
    let create_black_texture = |size: [u32; 2]| {
        let texels = [0, 0, 0, 255].repeat((size[0] * size[1]) as usize);
        (Image::new_2d(size, Format::R8G8B8A8_UNORM, texels), Resource::Sampler(Filter::Nearest, Wrap::Clamp))
    };
    let Some(Channel { source, filter, wrap, vflip }) = channel else { return Ok(create_black_texture([1, 1])) };
    let encoded = match source {
        Source::Keyboard => return Ok(create_black_texture([256, 3])),
        Source::Texture(media) => media.src.strip_prefix("data:image/png;base64,"),
        _ => None,
    };
    let Some(encoded) = encoded else { bail!("this host binds only embedded PNG images and an idle keyboard") };
    let mut decoder = png::Decoder::new(Cursor::new(base64::prelude::BASE64_STANDARD.decode(encoded)?));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let mut texels = vec![0; reader.output_buffer_size().context("the image is too large")?];
    let info = reader.next_frame(&mut texels)?;
    ensure!(info.color_type == png::ColorType::Rgba, "the image must be RGB or RGBA");
    if *vflip {
        texels = texels.rchunks(info.line_size).collect::<Vec<_>>().concat();
    }
    let texture = Image::new_2d([info.width, info.height], Format::R8G8B8A8_UNORM, texels);
    Ok((Image { has_mipmaps: true, ..texture }, Resource::Sampler(*filter, *wrap)))
}
