//! Runs an entry point in the interpreter on fixed inputs, and compares the results.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Trace;
use super::resources::{RESOLUTION, bind_loose_uniforms};
use crate::ir::interpret::{Hazard, Machine, Resources, Trap};
use crate::ir::*;
use crate::options::{ShaderModel, Target};
use crate::source::Stage;

/// Some transforms replace an operation with one that rounds differently, such as a division with a multiplication.
const RELATIVE_TOLERANCE: f64 = 1e-5;

/// The top-left pixels of the quads that a fragment shader runs on.
const QUAD_ORIGINS: [[u8; 2]; 2] = [[0, 0], [4, 2]];

/// Stops a transform that made a loop infinite within seconds.
const STEP_BUDGET: u64 = 300_000;

/// How the target's fragment position differs from the frontend's.
#[derive(Clone, Copy, Default)]
struct Window {
    is_flipped: bool,
    /// Shader model 3 supplies the corner of a pixel instead of its center.
    has_corner_positions: bool,
}

/// The inputs of an entry point.
///
/// At the pixel `(x, y)`, the varying at location 0 is `(x - 1, 0.75 * y - 0.5, 0.25 * x * y + 0.5, 2 * y - x)`.
pub struct Host {
    /// Values for buffer members and overrides, by name. With `None`, every buffer holds a pattern of small numbers.
    pub values: Option<BTreeMap<String, Vec<f64>>>,
    pub workgroup_count: [u32; 3],
    pub dispatch_count: u32,
}

impl Default for Host {
    fn default() -> Self {
        Self { values: None, workgroup_count: [2, 1, 1], dispatch_count: 1 }
    }
}

#[derive(Default)]
pub struct Outcome {
    /// The stage outputs of each invocation by binding. Empty for a discarded fragment.
    pub outputs: Vec<BTreeMap<String, Constant>>,
    pub resources: Resources,
    pub hazards: BTreeSet<Hazard>,
}

impl Host {
    /// Runs a snapshot on the resources of the frontend's module, so that every snapshot sees the same bytes.
    pub fn execute_snapshot(&self, trace: &Trace, index: usize) -> Result<Outcome, Trap> {
        let indices =
            trace.group_by_entry_point().into_iter().find(|it| it.contains(&index)).expect("it has an entry point");
        let history = Vec::from_iter(indices.iter().take_while(|&&it| it <= index).map(|&it| &trace.snapshots[it]));
        let mut module = trace.snapshots[index].module.clone();
        let find_last = |producer| history.iter().rposition(|snapshot| snapshot.producer == producer);
        if let (Some(source), Some(merged)) = (find_last("lower_source_types"), find_last("merge")) {
            module.interface = map_interface(&history[source].module, &history[merged].module);
        }
        let (Interface { frag_coord, inputs, .. }, options) = (&*module.interface, &trace.options);
        let offsetting_transform =
            if frag_coord.is_some() { "offset_position_to_pixel_center" } else { "legalize_signature" };
        let window = Window {
            has_corner_positions: options.hlsl.model == ShaderModel::Three && find_last(offsetting_transform).is_some(),
            is_flipped: frag_coord.is_some_and(|it| it.window_size.is_some())
                && !inputs.is_empty()
                && matches!(options.targets[..], [Target::Wgsl | Target::Hlsl]),
        };
        let mut resources = self.create_resources(&history[0].module);
        self.bind_resources(&history[0].module, &module, &mut resources);
        let since_merge = Vec::from_iter(history[find_last("merge").unwrap_or(0)..].iter().map(|it| &it.module));
        bind_loose_uniforms(&since_merge, &mut resources);
        self.execute_with(&module, resources, window)
    }

    pub fn execute(&self, module: &Module) -> Result<Outcome, Trap> {
        self.execute_with(module, self.bind_new_resources(module), Window::default())
    }

    pub fn bind_new_resources(&self, module: &Module) -> Resources {
        let mut resources = self.create_resources(module);
        self.bind_resources(module, module, &mut resources);
        bind_loose_uniforms(&[module], &mut resources);
        resources
    }

    fn execute_with(&self, module: &Module, mut resources: Resources, window: Window) -> Result<Outcome, Trap> {
        let (mut outcome, count @ [width, height, depth]) = (Outcome::default(), self.workgroup_count);
        if module.interface.stage == Stage::Compute {
            for index in 0..width * height * depth * self.dispatch_count {
                let id = [index % width, index / width % height, index / (width * height) % depth];
                outcome.run_machine(module, Machine::for_workgroup(module, &mut resources, id, count), &[])?;
            }
        } else {
            let lanes = if window.is_flipped { [2, 3, 0, 1] } else { [0, 1, 2, 3] };
            for [x, y] in QUAD_ORIGINS {
                let machine = Machine::with_inputs(module, &mut resources, 4, |lane, input| {
                    Some(read_input(input, [x + lanes[lane] % 2, y + lanes[lane] / 2], window))
                });
                outcome.run_machine(module, machine, &lanes)?;
            }
        }
        Ok(Outcome { resources, ..outcome })
    }
}

/// A vertex shader gets the same values, with x as the vertex index.
fn read_input(input: &InterfaceVariable, pixel: [u8; 2], window: Window) -> Constant {
    let [x, y] = pixel.map(f32::from);
    let center = if window.has_corner_positions { 0.0 } else { 0.5 };
    let row = if window.is_flipped { RESOLUTION as f32 - 1.0 - y } else { y };
    let components = match input.role {
        InterfaceBinding::Builtin(BuiltinValue::Position) => [x + center, row + center, 0.5, 1.0],
        InterfaceBinding::Builtin(BuiltinValue::VertexIndex) => [x; 4],
        InterfaceBinding::Location(location) => {
            [x - 1.0, 0.75 * y - 0.5, 0.25 * x * y + 0.5, 2.0 * y - x].map(|value| value + location as f32)
        }
        _ => [1.0; 4],
    };
    components.into_iter().map(Value::Float).collect()
}

/// Returns the interface of `original` in terms of `merged`, the Python backend's copy of it, which has other ids.
fn map_interface(original: &Module, merged: &Module) -> Rc<Interface> {
    let list_signature = |module: &Module| {
        let Function { params, result, .. } = &module[module.entry];
        Vec::from_iter(params.iter().map(|&param| module[param].ty).chain([*result]))
    };
    let signature = Vec::from_iter(list_signature(original).into_iter().zip(list_signature(merged)));
    let map_var = |var: &mut VarId| {
        let Var { name, span, ty, .. } = original[*var];
        let is_copy =
            |it: &Var| merged[it.name] == original[name] && (it.span == span || (ty.is_handle() && it.ty == ty));
        merged.vars.iter().position(is_copy).map(|index| *var = VarId(index as u32)).is_some()
    };
    let mut interface = Interface::clone(&original.interface);
    for variable in interface.inputs.iter_mut().chain(&mut interface.outputs) {
        if let InterfaceSite::Field(id, _) = &mut variable.site
            && let Some(&(_, Type::Struct(copy))) = signature.iter().find(|(ty, _)| *ty == Type::Struct(*id))
        {
            *id = copy;
        }
    }
    interface.resources.retain_mut(|resource| map_var(&mut resource.var));
    interface.resources.iter_mut().for_each(|resource| resource.members.clear());
    interface.frag_coord.take_if(|frag_coord| {
        let index = merged.vars.iter().position(|var| &merged[var.name] == "gl_FragCoord");
        index.map(|index| frag_coord.var = VarId(index as u32)).is_none()
    });
    interface.constants.retain_mut(|(var, _)| map_var(var));
    Rc::new(interface)
}

fn is_close(a: Value, b: Value) -> bool {
    let (x, y) = (a.as_f64(), b.as_f64());
    let is_rounded = matches!(a, Value::Float(_)) && (x - y).abs() <= RELATIVE_TOLERANCE * x.abs().min(y.abs());
    x == y || (x.is_nan() && y.is_nan()) || is_rounded
}

impl Outcome {
    fn run_machine(&mut self, module: &Module, mut machine: Machine, output_lanes: &[u8]) -> Result<(), Trap> {
        machine.step_budget = STEP_BUDGET;
        machine.run()?;
        // The Python backend replaces `discard` with a store to this variable.
        let flag = module.vars.iter().position(|var| var.span.is_none() && &module[var.name] == "discarded");
        for lane in output_lanes.iter().map(|&lane| usize::from(lane)) {
            let is_discarded = flag.is_some_and(|flag| machine.read_variable(lane, VarId(flag as u32))[0].is_true());
            let outputs = machine.get_outputs(lane).filter(|_| !is_discarded).into_iter().flatten();
            // HLSL splits the clip distances over several outputs.
            let mut values = BTreeMap::<_, Constant>::new();
            outputs.for_each(|(output, value)| values.entry(format!("{:?}", output.role)).or_default().extend(value));
            self.outputs.push(values);
        }
        self.hazards.extend(machine.hazards.iter().map(|&(hazard, _)| hazard));
        Ok(())
    }

    /// Describes the first value that differs from `expected`. A backend may add outputs and output components.
    pub fn find_difference(&self, expected: &Self) -> Option<String> {
        let are_close = |a: &[Value], b: &[Value]| a.iter().zip(b).all(|(&a, &b)| is_close(a, b));
        for (index, (actual, expected)) in self.outputs.iter().zip(&expected.outputs).enumerate() {
            let is_matched =
                |(role, values): (&String, &Constant)| actual.get(role).is_some_and(|it| are_close(it, values));
            if actual.is_empty() != expected.is_empty() || !expected.iter().all(is_matched) {
                return Some(format!("invocation {index} gave {actual:?}; expected {expected:?}"));
            }
        }
        for (index, (actual, expected)) in self.resources.buffers.iter().zip(&expected.resources.buffers).enumerate() {
            let to_float = |word| Value::Float(f32::from_le_bytes(word));
            let mut words = actual.as_chunks().0.iter().zip(expected.as_chunks().0).enumerate();
            // A word that is close as a normal float is taken to be one.
            let is_float = |word| to_float(word).as_f32().abs() > 1e-30 || u32::from_le_bytes(word) << 1 == 0;
            let is_nan = |word| u32::from_le_bytes(word) << 1 == f32::NAN.to_bits() << 1;
            let matches =
                |a, b| a == b || (is_nan(a) && is_nan(b)) || (is_float(a) && is_close(to_float(a), to_float(b)));
            if let Some((word, (a, b))) = words.find(|&(_, (&a, &b))| !matches(a, b)) {
                return Some(format!("word {word} of buffer {index} has the bytes {a:?}; expected {b:?}"));
            }
        }
        let images = self.resources.images.iter().zip(&expected.resources.images);
        let levels = images.filter_map(|(a, b)| a.levels.first().zip(b.levels.first()));
        let mut texels = levels.flat_map(|(a, b)| a.texels.iter().zip(&b.texels));
        texels.find(|(a, b)| !are_close(*a, *b)).map(|(a, b)| format!("a texel is {a:?}; expected {b:?}"))
    }
}
