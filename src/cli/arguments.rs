//! Command-line arguments. The doc comments on the clap types are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::options::{
    BranchHint, LoopHint, Options, ProbeRequest, PythonFlavour, ShaderModel, Target, UniformConstant,
};
use crate::project::share::Mesh;
use crate::source::{HlslVersion, Language, Stage};

/// Translates Shadertoy, GLSL, HLSL and ReShade FX shaders to readable WGSL, HLSL, SPIR-V and Python
#[derive(Parser)]
#[command(name = "shaderglot", version, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The number of shaders to process in parallel [default: one per core]
    #[arg(short, long, global = true)]
    pub jobs: Option<NonZeroUsize>,
}

const AFTER_HELP: &str = "\
An input is GLSL, HLSL, ReShade FX, Shadertoy JSON, a project file, a Hlsl2Numpy *_args.dsl file, a share link, or - for
standard input.

Exit codes: 0 success, 1 a shader has an error, 2 usage error, 3 a file or the GPU failed.";

#[derive(Subcommand)]
pub enum Command {
    /// Writes translations of files, directories or standard input
    Translate(TranslateArgs),
    /// Prints diagnostics and writes nothing
    Check(CheckArgs),
    /// Renders an image, numbered frames, sound or a storage buffer with the preview's renderer
    Render(RenderArgs),
    /// Prints a link that opens the shader in the playground
    Link {
        #[command(flatten)]
        input: SingleInputArgs,
        /// The URL of the playground
        #[arg(long, env = "SHADERGLOT_SITE", default_value = "http://127.0.0.1:5173/")]
        site: String,
    },
    /// Writes one project file that holds every tab and channel file, for the playground to open
    Pack {
        #[command(flatten)]
        input: SingleInputArgs,
        /// The file to write [default: standard output]
        #[arg(short, long)]
        output: Option<PathBuf>,
        /// Replaces a file that Shaderglot did not generate. An input is never replaced
        #[arg(short, long, requires = "output")]
        force: bool,
    },
}

#[derive(Args)]
pub struct SingleInputArgs {
    #[arg(default_value = "-")]
    pub input: PathBuf,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args)]
pub struct BatchArgs {
    /// Files, or directories to search for shaders and .json files
    #[arg(default_value = "-")]
    pub inputs: Vec<PathBuf>,
    /// Keeps running, and processes a shader again whenever it or one of its dependencies changes
    #[arg(short, long)]
    pub watch: bool,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args)]
pub struct Overrides {
    /// The HLSL entry point to translate, or the function that draws Image instead of mainImage
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// shadertoy, glsl, vulkan, hlsl or reshade [default: detected]
    #[arg(long, value_parser = parse_enum::<Language>)]
    pub language: Option<Language>,
    /// vertex, fragment or compute [default: detected]
    #[arg(long, value_parser = parse_enum::<Stage>)]
    pub stage: Option<Stage>,
    /// The rules of an HLSL source: fxc, 2018 or 2021 [default: inferred, or else 2021]
    #[arg(long, value_name = "VERSION", value_parser = parse_enum::<HlslVersion>)]
    pub hlsl_version: Option<HlslVersion>,
    /// Defines a macro in every tab
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// An additional #include search directory, besides that of the input
    #[arg(short = 'I', long = "include", value_name = "DIRECTORY")]
    pub include_folders: Vec<PathBuf>,
    /// Another stage to link with [default: the .vert beside a .frag of the same name, and vice versa]
    #[arg(long, value_name = "FILE")]
    pub with: Vec<PathBuf>,
    /// Binds a file to iChannelN of Image, or to the zero-based texture N of any other shader
    #[arg(long = "channel", value_name = "N=FILE", value_parser = parse_channel)]
    pub channels: Vec<(usize, PathBuf)>,
    /// One shader of a JSON array: its 1-based index or its Shadertoy ID
    #[arg(long, value_name = "N|ID")]
    pub shader: Option<String>,
}

#[derive(Args)]
pub struct TranslateArgs {
    #[command(flatten)]
    pub inputs: BatchArgs,
    /// The output directory [default: standard output, which takes one output]
    #[arg(short, long, value_name = "DIRECTORY")]
    pub output: Option<PathBuf>,
    /// Replaces files that Shaderglot did not generate. An input is never replaced
    #[arg(short, long, requires = "output")]
    pub force: bool,
    /// Any of wgsl, hlsl, spirv, python, metal, glsl, unity, unreal and reshade [default: the first four, or wgsl on standard output]
    #[arg(short, long = "target", value_name = "TARGETS", value_delimiter = ',', value_parser = parse_enum::<Target>)]
    pub targets: Vec<Target>,
    /// Writes only this pass: image, bufferA to bufferD, cubeA, sound, or the name of an entry point
    #[arg(long)]
    pub pass: Option<String>,
    /// Writes the API's whole result as JSON, instead of a file for each output
    #[arg(long)]
    pub json: bool,
    /// Adds the SPIR-V listing, and with --json the source maps and notes
    #[arg(long)]
    pub details: bool,
    /// Adds WGSL that draws the expression at these UTF-16 offsets of a tab
    #[arg(long, value_name = "TAB,FROM,TO", value_parser = parse_number_array::<u32, 3>)]
    pub probe: Option<[u32; 3]>,
    /// Adds WGSL that draws the number of loop iterations in a tab's pass
    #[arg(long, value_name = "TAB", conflicts_with = "probe")]
    pub heat: Option<u32>,
    /// ReShade's BUFFER_WIDTH and BUFFER_HEIGHT [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = parse_number_array::<u32, 2>)]
    pub effect_size: Option<[u32; 2]>,
    /// Allows WGSL that exceeds the specification's guaranteed limits, which Safari rejects
    #[arg(long)]
    pub relaxed_limits: bool,
    #[command(flatten, next_help_heading = "HLSL")]
    pub hlsl: HlslArgs,
    #[command(flatten, next_help_heading = "Python")]
    pub python: PythonArgs,
}

#[derive(Args)]
pub struct HlslArgs {
    /// 3.0, 4.0, 5.0, or 6.0 for any 6.x [default: the project file's choice, or 5.0]
    #[arg(long, value_name = "MODEL", value_parser = parse_enum::<ShaderModel>)]
    pub shader_model: Option<ShaderModel>,
    /// Omits register bindings, so that the compiler assigns them
    #[arg(long)]
    pub no_registers: bool,
    /// Adds [[vk::binding]], with the SPIR-V output's numbers
    #[arg(long)]
    pub vulkan_bindings: bool,
    /// Adds #line directives that point at the source
    #[arg(long)]
    pub line_directives: bool,
    /// The attribute of loops: auto, loop or unroll
    #[arg(long, value_name = "HINT", value_parser = parse_enum::<LoopHint>)]
    pub loops: Option<LoopHint>,
    /// The attribute of branches: auto, branch or flatten
    #[arg(long, value_name = "HINT", value_parser = parse_enum::<BranchHint>)]
    pub branches: Option<BranchHint>,
    /// Makes all of the shader's own uniforms constants
    #[arg(long)]
    pub uniforms_as_constants: bool,
    /// Makes one uniform a constant with this value
    #[arg(long = "constant", value_name = "NAME=X[,Y..]", value_parser = parse_uniform)]
    pub constants: Vec<(String, Vec<f64>)>,
}

#[derive(Args)]
pub struct PythonArgs {
    /// numpy, numba, torch or plain [default: the project file's choice, or numpy]
    #[arg(long = "python", value_name = "FLAVOR", value_parser = parse_enum::<PythonFlavour>)]
    pub flavour: Option<PythonFlavour>,
    /// Writes the runtime as shaderglot_runtime.py beside the program
    #[arg(long)]
    pub separate_runtime: bool,
    /// Disables constant folding
    #[arg(long)]
    pub no_fold: bool,
    /// Unrolls loops with a constant trip count
    #[arg(long)]
    pub unroll: bool,
    /// Also unrolls this many iterations of all other loops
    #[arg(long, value_name = "ITERATIONS", requires = "unroll")]
    pub unroll_bound: Option<u32>,
    /// Adds an IR dump after a transform: merge, hoist, jumps, unroll, fold, masks or names
    #[arg(long, value_name = "TRANSFORM")]
    pub tree_after: Option<String>,
    /// Adds the data-flow graph, as DOT
    #[arg(long)]
    pub graph: bool,
    /// Adds a list of the variables that vary per pixel
    #[arg(long)]
    pub varying: bool,
}

impl TranslateArgs {
    /// Returns the project file's `saved` options, overridden by the command-line flags.
    pub fn merge_options(&self, saved: &Options) -> Options {
        let (flags, mut options) = (&self.python, saved.clone());
        options.targets = match &self.output {
            _ if !self.targets.is_empty() => self.targets.clone(),
            None if !self.json && saved.targets == Options::default().targets => vec![Target::Wgsl],
            _ => saved.targets.clone(),
        };
        options.details = self.details;
        let heat = self.heat.map(|tab| ProbeRequest { tab, heat: true, ..ProbeRequest::default() });
        options.probe = self.probe.map(|[tab, from, to]| ProbeRequest { tab, from, to, heat: false }).or(heat);
        options.python = flags.flavour.unwrap_or(saved.python);
        let python = &mut options.python_options;
        python.separate_runtime |= flags.separate_runtime;
        python.fold_constants &= !flags.no_fold;
        python.unroll |= flags.unroll;
        python.unroll_bound = flags.unroll_bound.unwrap_or(python.unroll_bound);
        (python.tree_after, python.graph, python.varying) = (flags.tree_after.clone(), flags.graph, flags.varying);
        options.effect_size = self.effect_size.unwrap_or(saved.effect_size);
        options.relaxed_limits |= self.relaxed_limits;
        let (flags, hlsl) = (&self.hlsl, &mut options.hlsl);
        hlsl.model = flags.shader_model.unwrap_or(hlsl.model);
        hlsl.registers &= !flags.no_registers;
        hlsl.vulkan_bindings |= flags.vulkan_bindings;
        hlsl.line_directives |= flags.line_directives;
        (hlsl.loops, hlsl.branches) = (flags.loops.unwrap_or(hlsl.loops), flags.branches.unwrap_or(hlsl.branches));
        hlsl.uniforms_as_constants |= flags.uniforms_as_constants;
        hlsl.constants.retain(|saved| flags.constants.iter().all(|(name, _)| *name != saved.name));
        hlsl.constants.extend(flags.constants.iter().cloned().map(|(name, value)| UniformConstant { name, value }));
        options
    }
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub inputs: BatchArgs,
    /// The targets whose limits are also checked
    #[arg(short, long = "target", value_name = "TARGETS", value_delimiter = ',', value_parser = parse_enum::<Target>, default_value = "wgsl")]
    pub targets: Vec<Target>,
    /// Allows WGSL that exceeds the specification's guaranteed limits, which Safari rejects
    #[arg(long)]
    pub relaxed_limits: bool,
    /// Prints one line of JSON for each shader: {"file", "diagnostics"}
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct RenderArgs {
    #[command(flatten)]
    pub input: SingleInputArgs,
    /// last.png for the last frame, frame%03d.png for every frame, sound.wav, or a storage buffer as .json or .bin
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replaces files that Shaderglot did not generate. An input is never replaced
    #[arg(short, long)]
    pub force: bool,
    /// [default: the project file's resolution, or 640x360]
    #[arg(long, value_name = "WxH", value_parser = parse_number_array::<u32, 2>)]
    pub size: Option<[u32; 2]>,
    /// iTime of the first frame [default: the project file's time, or 0]
    #[arg(long, allow_negative_numbers = true)]
    pub time: Option<f64>,
    /// The number of frames to render. Frame i has iFrame = i and iTime = time + i / fps [default: 1]
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..))]
    pub frames: Option<i32>,
    /// Frames per second [default: 60]
    #[arg(long, value_parser = parse_positive)]
    pub fps: Option<f64>,
    /// iMouse [default: the project file's, or zero]
    #[arg(long, value_name = "X,Y[,Z,W]", value_parser = parse_mouse, allow_hyphen_values = true)]
    pub mouse: Option<[f32; 4]>,
    /// Sets a uniform, a specialization constant, or a storage buffer's member as BUFFER.MEMBER
    #[arg(long = "set", value_name = "NAME=X[,Y..]", value_parser = parse_uniform)]
    pub uniforms: Vec<(String, Vec<f64>)>,
    /// Shows bufferA to bufferD or cubeA instead of Image, or names a technique, fragment shader, image or buffer
    #[arg(long)]
    pub pass: Option<String>,
    /// The mesh for a vertex shader: torus, sphere, cube or square [default: a torus if it takes a projection]
    #[arg(long, value_parser = parse_enum::<Mesh>)]
    pub mesh: Option<Mesh>,
    /// The number of vertices to draw with a vertex shader that has no attributes [default: 6]
    #[arg(long, value_name = "COUNT")]
    pub vertices: Option<u32>,
    /// The number of instances to draw [default: 1]
    #[arg(long, value_name = "COUNT")]
    pub instances: Option<u32>,
    /// The workgroup counts of each dispatch [default: enough for the image or the buffer]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_number_array::<u32, 3>)]
    pub groups: Option<[u32; 3]>,
    /// The duration of a .wav file (default and maximum 180); for other outputs, draws seconds × fps frames
    #[arg(long, value_parser = parse_positive, conflicts_with = "frames")]
    pub seconds: Option<f64>,
}

impl RenderArgs {
    pub fn get_frame_rate(&self) -> f64 {
        self.fps.unwrap_or(60.0)
    }

    pub fn get_frame_count(&self) -> i32 {
        let from_seconds = self.seconds.map(|seconds| (seconds * self.get_frame_rate()).round() as i32);
        self.frames.or(from_seconds).unwrap_or(1).max(1)
    }
}

/// Parses an enum value from the name that the JavaScript API uses.
pub fn parse_enum<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

fn parse_number_list<T: std::str::FromStr>(text: &str) -> Result<Vec<T>, String> {
    text.split([',', 'x', '×'])
        .map(|part| part.trim().parse().map_err(|_| format!("`{part}` is not a number in the valid range")))
        .collect()
}

fn parse_number_array<T: std::str::FromStr, const COUNT: usize>(text: &str) -> Result<[T; COUNT], String> {
    parse_number_list(text)?.try_into().map_err(|_| format!("expected {COUNT} numbers"))
}

fn parse_mouse(text: &str) -> Result<[f32; 4], String> {
    parse_number_array(text)
        .map(|[x, y]| [x, y, 0.0, 0.0])
        .or_else(|_| parse_number_array(text))
        .map_err(|_| "expected 2 or 4 numbers".into())
}

fn parse_positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or_else(|| "expected a number greater than 0".into())
}

fn parse_uniform(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, values) = text.split_once('=').ok_or("expected NAME=X[,Y..]")?;
    Ok((name.into(), parse_number_list(values)?))
}

fn parse_channel(text: &str) -> Result<(usize, PathBuf), String> {
    let parts = text.split_once('=').and_then(|(index, file)| Some((index.parse().ok()?, file.into())));
    parts.filter(|(index, _)| *index < 4).ok_or_else(|| "expected N=FILE, where N is from 0 to 3".into())
}
