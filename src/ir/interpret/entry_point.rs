//! Passes the stage inputs to the entry function, and reads the stage outputs from its result.

use super::invocation::Operand;
use super::*;

/// Returns the entry function's arguments. An input for which `read_input` returns `None` is zero.
fn build_arguments(module: &Module, read_input: impl Fn(&InterfaceVariable) -> Option<Constant>) -> Vec<Constant> {
    let read_site = |site: InterfaceSite, ty: Type| {
        let values = module.interface.find_variable(site).and_then(&read_input).unwrap_or_default();
        let convert = |(index, zero): (usize, Value)| values.get(index).map_or(zero, |it| it.convert(zero.scalar()));
        module.create_zero_constant(ty).into_iter().enumerate().map(convert).collect::<Constant>()
    };
    let build_argument = |(index, &param): (usize, &VarId)| match module[param].ty {
        Type::Struct(id) => (0..)
            .zip(&module[id].fields)
            .flat_map(|(index, it)| read_site(InterfaceSite::Field(id, index), it.ty))
            .collect(),
        ty => read_site(InterfaceSite::Param(index), ty),
    };
    module[module.entry].params.iter().enumerate().map(build_argument).collect()
}

impl<'a> Machine<'a> {
    /// Creates `lane_count` invocations. `read_input` gives the value of a stage input in a lane, or `None` for zero.
    ///
    /// A fragment shader needs four, ordered by y and then by x. `Interface::frag_coord` gets the position input as it is.
    pub fn with_inputs(
        module: &'a Module,
        resources: &'a mut Resources,
        lane_count: usize,
        read_input: impl Fn(usize, &InterfaceVariable) -> Option<Constant>,
    ) -> Self {
        let arguments = (0..lane_count).map(|lane| build_arguments(module, |input| read_input(lane, input)));
        let mut machine = Self::new(module, resources, arguments);
        if let Some(FragCoord { var, .. }) = module.interface.frag_coord {
            let position = InterfaceVariable::from_builtin(BuiltinValue::Position);
            for (lane, invocation) in machine.invocations.iter_mut().enumerate() {
                invocation.variables[var.index()] = read_input(lane, &position).unwrap_or_default();
            }
        }
        machine
    }

    /// Creates the workgroup `id` of a dispatch of `count` workgroups. A lane is a local invocation index.
    pub fn for_workgroup(module: &'a Module, resources: &'a mut Resources, id: [u32; 3], count: [u32; 3]) -> Self {
        let size @ [width, height, depth] = module.interface.workgroup_size;
        Self::with_inputs(module, resources, (width * height * depth) as usize, |lane, input| {
            let index = lane as u32;
            let local = [index % width, index / width % height, index / (width * height)];
            let InterfaceBinding::Builtin(builtin) = input.role else { return None };
            let components = match builtin {
                BuiltinValue::LocalIndex => [index; 3],
                BuiltinValue::LocalId => local,
                BuiltinValue::GlobalId => [0, 1, 2].map(|axis| id[axis] * size[axis] + local[axis]),
                BuiltinValue::WorkgroupId => id,
                BuiltinValue::WorkgroupCount => count,
                _ => return None,
            };
            Some(components.into_iter().map(Value::Uint).collect())
        })
    }

    /// Returns the stage outputs of the invocation `lane`, or `None` if it has discarded or has not finished.
    pub fn get_outputs(&self, lane: usize) -> Option<Vec<(&'a InterfaceVariable, Constant)>> {
        let (module, invocation) = (self.module, &self.invocations[lane]);
        let (true, false, [Operand::Value(result)]) =
            (invocation.is_finished(), invocation.is_discarded, &invocation.operands[..])
        else {
            return None;
        };
        let read_output = |output: &'a InterfaceVariable| {
            let start = match output.site {
                InterfaceSite::Field(id, index) => {
                    module[id].fields[..index as usize].iter().map(|field| module.scalar_count(field.ty)).sum()
                }
                _ => 0,
            };
            (output, Constant::from(&result[start..][..module.scalar_count(output.ty)]))
        };
        Some(module.interface.outputs.iter().map(read_output).collect())
    }
}
