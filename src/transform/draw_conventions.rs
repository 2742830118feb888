//! Reconciles draw conventions that differ between APIs: whether the vertex and instance indices include the draw's
//! first vertex and instance, and which vertex of a primitive is the provoking vertex for flat varyings.
//!
//! ```text
//! gl_InstanceID        override first_instance: u32 = 0;    input.instance_index -= first_instance;
//! ```
//!
//! No target can query the draw's offsets without an extension, so the host supplies them as override constants.

use std::rc::Rc;

use crate::ir::*;
use crate::source::{Language, Span, Stage};

/// The constants' names, and the ids that they get unless the shader uses those itself.
const DRAW_OFFSETS: [(BuiltinValue, &str, u32); 2] =
    [(BuiltinValue::VertexIndex, "first_vertex", 1000), (BuiltinValue::InstanceIndex, "first_instance", 1001)];

fn includes_draw_offset(language: Language, index: BuiltinValue) -> bool {
    language == Language::Vulkan || (language == Language::Glsl && index == BuiltinValue::VertexIndex)
}

/// Makes the vertex and instance indices count as in the source language, on a target whose own indices include the
/// draw's offsets, as those of WebGPU, Vulkan and Metal do, or leave them out, as those of Direct3D do.
pub fn rebase_draw_indices(module: &mut Module, target_includes_offsets: bool) {
    // ReShade draws from vertex and instance 0.
    if crate::LITE || module.interface.stage != Stage::Vertex || module.interface.language == Language::Reshade {
        return;
    }
    let mut interface = Rc::clone(&module.interface);
    for (builtin, name, preferred_id) in DRAW_OFFSETS {
        let Some(variable) =
            interface.inputs.iter().find(|variable| variable.role == InterfaceBinding::Builtin(builtin))
        else {
            continue;
        };
        if includes_draw_offset(interface.language, builtin) == target_includes_offsets {
            continue;
        }
        let (params, span) = (module[module.entry].params.clone(), variable.span);
        let index = match variable.site {
            InterfaceSite::Param(position) => module.build_var_ref(params[position], Span::NONE),
            InterfaceSite::Field(id, field) => {
                let Some(&param) = params.iter().find(|&&param| module[param].ty == Type::Struct(id)) else { continue };
                let input = module.build_var_ref(param, Span::NONE);
                module.build_access(input, field)
            }
            InterfaceSite::Result => continue,
        };
        let name = module.intern_symbol(name);
        let constant = module.add_var(name, Type::UINT, Storage::Override, Span::NONE);
        module[constant].init = Some(module.build_literal(Value::Uint(0), Span::NONE));
        module.items.insert(0, Item::Var(constant));
        let id = (preferred_id..).find(|id| interface.constants.iter().all(|(_, used)| used != id));
        Rc::make_mut(&mut interface).constants.push((constant, id.unwrap_or(preferred_id)));

        let (op, reason) = match target_includes_offsets {
            true => (BinaryOp::Sub, "The target's index includes the draw's offset, so that is subtracted."),
            false => (BinaryOp::Add, "The target's index excludes the draw's offset, so that is added."),
        };
        module.add_note(span, reason);
        let (offset, entry) = (module.build_var_ref(constant, Span::NONE), module.entry);
        let update = module.add_expr(ExprKind::Assign(Some(op), index, offset), Type::UINT, Span::NONE);
        module[entry].body.stmts.insert(0, Stmt::new(StmtKind::Expr(update), Span::NONE));
    }
    module.interface = interface;
}

/// Returns the header comment that describes the draw state this shader requires from the host.
pub fn describe_draw_requirements(module: &Module, is_opengl_target: bool) -> String {
    let (interface, mut text) = (&module.interface, String::new());
    if crate::LITE {
        return text;
    }
    for &(constant, _) in interface.constants.iter().filter(|(constant, _)| module[*constant].span.is_none()) {
        let name = &module[module[constant].name];
        let subject = if name.contains("vertex") { "first or base vertex" } else { "first instance" };
        text += &format!("// Set {name} to the draw's {subject}, if that is not 0.\n");
    }
    let varyings = if interface.stage == Stage::Vertex { &interface.outputs } else { &interface.inputs };
    let is_flat = |variable: &InterfaceVariable| {
        matches!(variable.role, InterfaceBinding::Location(_)) && variable.interpolation == Interpolation::Flat
    };
    if varyings.iter().any(is_flat) && (interface.language == Language::Glsl) != is_opengl_target {
        text += match is_opengl_target {
            true => {
                "// A flat varying must come from a primitive's first vertex, and OpenGL takes the last. Select the\n\
                // first-vertex convention, or index each triangle (a, b, c) as (b, c, a) and each line (a, b) as (b, a).\n"
            }
            false => {
                "// A flat varying must come from a primitive's last vertex, and this target takes the first. Draw lists,\n\
                // and index each triangle (a, b, c) as (c, a, b) and each line (a, b) as (b, a).\n"
            }
        };
    }
    text
}
