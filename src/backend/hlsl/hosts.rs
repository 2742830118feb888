//! Translates a pass for embedding in an engine's file: its code, and the declarations that the host must provide.

use super::{Dialect, HlslOptions, Host, Lowering, Printer};
use crate::backend::emit::{CLikeEmitter, CommentStyle, Writer};
use crate::graph::UniformBinding;
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};
use crate::transform::{self, call_polyfill, list_controls};

/// `float4 shade(float4 position)` takes `gl_FragCoord` and returns the pixel.
pub const ENTRY_POINT_NAME: &str = "shade";
/// A float that the host sets to 1 if `ddy` points up the image, and to -1 otherwise.
pub const DDY_SIGN_NAME: &str = "ddy_upward";

pub struct EmbeddedPass {
    /// Structs, constants and variables, if they had to be separated from the functions.
    pub data: String,
    pub code: String,
    /// The members of the predeclared buffers that the code reads.
    pub inputs: Vec<HostDeclaration>,
    pub uniforms: Vec<EmbeddedUniform>,
    pub textures: Vec<EmbeddedTexture>,
    pub needs_ddy_sign: bool,
    /// Whether it computes with integers, which the oldest profiles emulate with floats.
    pub uses_integers: bool,
}

pub struct HostDeclaration {
    pub name: String,
    pub ty: Type,
    /// The type and the name, as in `float3 lights[2]`.
    pub text: String,
}

pub struct EmbeddedUniform {
    pub declaration: HostDeclaration,
    /// The preview control for each array element, or a single one for a non-array.
    pub controls: Vec<UniformBinding>,
}

pub struct EmbeddedTexture {
    pub declaration: HostDeclaration,
    /// The name of its sampler, or the empty string if the host combines the two.
    pub sampler: String,
    pub channel: usize,
    pub dimension: Dimension,
    /// Where the shader first reads it.
    pub span: Span,
}

/// Translates `module` for `host`. `transform::prepare_for_gpu` must have run on it. In Unity, whose passes share
/// one material, `texture_prefix` distinguishes the textures of this pass.
pub fn embed_pass(
    mut module: Module,
    options: &HlslOptions,
    host: Host,
    texture_prefix: &str,
) -> Result<EmbeddedPass, SourceDiagnostic> {
    let (dialect, entry) = (Dialect { options, host: Some(host) }, module.entry);
    module[entry].name = module.intern_symbol(ENTRY_POINT_NAME);
    let mut lowering = Lowering::new(dialect);
    transform::run_transforms(Lowering::TRANSFORMS, &mut module, &mut lowering)?;
    let Lowering { needs_ddy_sign, has_removed_prototypes, .. } = lowering;
    if host == Host::Unity {
        rename_unity_textures(&mut module, texture_prefix);
    }

    let mut printer = Printer::new(&module, lowering, false);
    let [data, code] = if has_removed_prototypes || host == Host::Unreal {
        printer.format_data_and_functions()
    } else {
        printer.emit_items();
        [String::new(), printer.take_text()]
    };
    let code = printer.format_polyfills() + &code;

    printer.first_error.take().map_or(Ok(()), Err)?;
    let interface = &module.interface;
    let inputs = interface.list_predeclared_members().map(|it| printer.create_host_declaration(it.var)).collect();
    let embed_uniform = |member: &BufferMember| EmbeddedUniform {
        declaration: printer.create_host_declaration(member.var),
        controls: list_controls(&module, member),
    };
    let uniforms = interface.get_default_members().iter().map(embed_uniform).collect();
    let embed_texture = |&Resource { var, binding, channel, .. }: &Resource| {
        let (channel, Type::Texture(texture)) = (channel?, module[var].ty) else { return None };
        let sampler = interface.resources.iter().find(|sampler| sampler.binding == binding + 1);
        Some(EmbeddedTexture {
            declaration: printer.create_host_declaration(var),
            sampler: sampler.map_or("", |sampler| &module[module[sampler.var].name]).into(),
            channel: channel.into(),
            dimension: texture.dimension,
            span: module.exprs.iter().find(|expr| expr.kind == ExprKind::Var(var)).map_or(Span::NONE, |expr| expr.span),
        })
    };
    let textures = interface.resources.iter().filter_map(embed_texture).collect();
    Ok(EmbeddedPass { data, code, inputs, uniforms, textures, needs_ddy_sign, uses_integers: uses_integers(&module) })
}

/// Property names start with an underscore by convention, and `samplerNAME` has the settings of the texture `NAME`.
fn rename_unity_textures(module: &mut Module, texture_prefix: &str) {
    for &Resource { var, register, .. } in &module.interface.clone().resources {
        let kind = match module[var].ty {
            Type::Texture(_) => "",
            Type::SamplerState { .. } => "sampler",
            _ => continue,
        };
        module[var].name = module.intern_symbol(&format!("{kind}_{texture_prefix}Channel{register}"));
    }
}

/// An integer literal alone, as in `weights[2]`, needs no integer instruction.
fn uses_integers(module: &Module) -> bool {
    module.exprs.iter().any(|expr| match expr.kind {
        ExprKind::Literal(..) => false,
        ExprKind::Builtin(_, args) if module[args].iter().any(|&arg| module[arg].ty.is_integer()) => true,
        _ => expr.ty.is_integer(),
    })
}

impl Printer<'_> {
    fn take_text(&mut self) -> String {
        std::mem::replace(&mut self.out, Writer::new(&[], CommentStyle::Slashes, false)).finish().text
    }

    /// Emits the data items and the functions as two texts. Each item keeps its leading comments.
    fn format_data_and_functions(&mut self) -> [String; 2] {
        let (module, mut texts) = (self.module, [String::new(), String::new()]);
        let mut ends: Vec<_> = module.items.iter().map(|&item| module.get_item_span(item).end).collect();
        ends.sort_unstable();
        let find_trivia_end =
            |end: u32| module.trivia.partition_point(|it| it.preceding_code_end.unwrap_or(it.span.end) <= end);
        for &item in module.items.iter().filter(|&&item| !self.should_skip_item(item)).collect::<Vec<_>>() {
            let span = module.get_item_span(item);
            let trivia_start =
                ends[..ends.partition_point(|&end| end < span.end)].last().map_or(0, |&end| find_trivia_end(end));
            let item_trivia = match item == Item::Function(module.entry) {
                true => &module.trivia[find_trivia_end(ends[ends.len() - 1])..],
                false => &module.trivia[trivia_start..find_trivia_end(span.end).max(trivia_start)],
            };
            self.out = Writer::new(item_trivia, CommentStyle::Slashes, false);
            self.out.write_comments_before(if span.is_none() { u32::MAX } else { span.start });
            self.out.start_line();
            self.emit_item(item, span.end);
            let needs_blank_line =
                !matches!(item, Item::Var(_)) || item_trivia.first().is_some_and(|first| first.comment.is_none());
            let text = &mut texts[usize::from(matches!(item, Item::Function(_)))];
            text.extend([if needs_blank_line || text.ends_with("};\n") { "\n" } else { "" }, &self.take_text()]);
        }
        texts.map(|text| text.trim_start_matches('\n').into())
    }

    fn create_host_declaration(&mut self, var: VarId) -> HostDeclaration {
        let Var { name, ty, .. } = self.module[var];
        HostDeclaration {
            name: self.module[name].into(),
            ty,
            text: self.format_declarator(name, ty.with_literal_sizes()),
        }
    }
}

/// Rewrites `dFdy(v)` to `dFdy(v) * ddy_upward`, since a material does not know its render target's orientation.
/// Returns whether it rewrote any. A target that is not displayed has a fixed orientation.
pub(super) fn apply_ddy_sign(module: &mut Module) -> bool {
    if module.interface.frag_coord.is_none_or(|frag_coord| frag_coord.window_size.is_none()) {
        return false;
    }
    let mut sign_var = None;
    module.rewrite_where(
        |_, expr| matches!(expr.kind, ExprKind::Builtin(Builtin::DFdy, _)),
        |module, expr| {
            let sign = *sign_var.get_or_insert_with(|| {
                let name = module.intern_symbol(DDY_SIGN_NAME);
                module.add_var(name, Type::FLOAT, Storage::Global, Span::NONE)
            });
            module.wrap_expr(expr, |module, inner| {
                let sign = module.build_var_ref(sign, Span::NONE);
                module.build_binary(BinaryOp::Mul, inner, sign, module[inner].ty)
            });
        },
    );
    sign_var.is_some()
}

/// Flips the y coordinate of 2D texture reads. `is_flipped` selects the textures and texture parameters.
///
/// ```text
/// texture(iChannel0, uv)        texture(iChannel0, upright(uv))
/// ```
pub fn flip_texture_coordinates(module: &mut Module, is_flipped: impl Fn(&Module, VarId) -> bool) {
    let is_flipped_read = |module: &Module, expr: &Expr| match expr.kind {
        ExprKind::Builtin(builtin, args) if builtin.reads_texture() && builtin != Builtin::TextureSize => {
            let texture = module[args][0];
            module[texture].ty == Type::combined_sampler(Dimension::Flat)
                && module.find_root_variable(texture).is_some_and(|var| is_flipped(module, var))
        }
        _ => false,
    };
    module.rewrite_where(is_flipped_read, |module, expr| {
        let ExprKind::Builtin(builtin, args) = module[expr].kind else { return };
        let (args, span) = (module.copy_args(args), Span::NONE);
        let flip_y = |module: &mut Module,
                      coordinates: ExprId,
                      extra: &[ExprId],
                      last_row: &dyn Fn(&mut Module, &[ExprId]) -> ExprId| {
            module.wrap_expr(coordinates, |module, coordinates| {
                let (call, ty) = (module.build_zero(module[coordinates].ty, span), module[coordinates].ty);
                let name = if extra.is_empty() { "upright" } else { "upright_texel" };
                call_polyfill(
                    module,
                    call,
                    name,
                    &[&[coordinates], extra].concat(),
                    ["at", "size"].into_iter(),
                    |module, params| {
                        let (x, coordinates) = (module.build_access(params[0], 0), module.duplicate_expr(params[0]));
                        let (last, y) = (last_row(module, params), module.build_access(coordinates, 1));
                        let y = module.build_binary(BinaryOp::Sub, last, y, module[y].ty);
                        vec![Stmt::new(StmtKind::Return(Some(module.build_constructor(ty, &[x, y], span))), span)]
                    },
                );
                call
            });
        };
        if builtin == Builtin::Fetch {
            let [texture, level] = [args[0], args[2]].map(|arg| module.duplicate_expr(arg));
            let size = module.build_builtin_call(Builtin::TextureSize, &[texture, level], module[args[1]].ty, span);
            return flip_y(module, args[1], &[size], &|module, params| {
                let (height, one) = (module.build_access(params[1], 1), module.build_literal(Value::Int(1), span));
                module.build_binary(BinaryOp::Sub, height, one, Type::INT)
            });
        }
        flip_y(module, args[1], &[], &|module, _| module.build_literal(Value::Float(1.0), span));
        if let Some(&offset) = args.last().filter(|&&last| module[last].ty.is_integer())
            && let Some(&[x, y]) = module.evaluate(offset).as_deref()
        {
            let flipped = module.build_constant(module[offset].ty, &[x, Value::Int(-y.as_i64() as i32)], span);
            module.replace_expr(offset, flipped);
        }
    });
}

/// Moves global initializers that depend on a struct into `main`: ReShade FX constructs structs only field by field.
pub(super) fn move_struct_initializers_to_main(module: &mut Module) {
    let mut stores = Vec::new();
    for item in module.items.clone() {
        let Item::Var(var) = item else { continue };
        let Some(init) = module[var].init else { continue };
        if module.any_subexpr(init, &mut |expr| match module[expr].kind {
            ExprKind::Var(other) => module[other].storage != Storage::Const,
            _ => module.struct_depth(module[expr].ty) > 0,
        }) {
            (module[var].init, module[var].storage) = (None, Storage::Global);
            let target = module.build_var_ref(var, Span::NONE);
            stores.push(module.build_assignment(target, init, Span::NONE));
        }
    }
    let entry = module.entry;
    module[entry].body.stmts.splice(..0, stores);
    module.refresh_traits();
}

/// ReShade FX rejects unreachable code, which includes statements after a `discard`.
pub(super) fn remove_unreachable_code(module: &mut Module) {
    module.rewrite_bodies(|_, _, body| {
        body.rewrite(&mut |block| {
            let is_terminator = |stmt: &Stmt| match &stmt.kind {
                StmtKind::Block(inner) => inner.always_terminates(),
                kind => matches!(kind, StmtKind::Discard),
            };
            let last = block.stmts.iter().position(is_terminator);
            block.stmts.truncate(last.map_or(usize::MAX, |index| index + 1));
        })
    });
}

/// Sorts functions callees first and removes the prototypes, which neither ReShade FX nor struct methods support.
/// Returns whether there were any prototypes.
pub(super) fn remove_prototypes(module: &mut Module) -> bool {
    if !module.items.iter().any(|item| matches!(item, Item::Prototype(..))) {
        return false;
    }
    let defined = module.collect_defined_functions();
    for &function in &defined {
        let mut calls = Vec::new();
        module.visit_item(Item::Function(function), &mut |expr| {
            calls.extend(if let ExprKind::Call(callee, _) = module[expr].kind { Some(callee) } else { None });
        });
        module[function].effects.callees = calls;
    }
    let defined: rustc_hash::FxHashSet<_> = defined.into_iter().collect();
    let order =
        module.sort_callees_first().unwrap_or_default().into_iter().filter(|function| defined.contains(function));
    let mut order = order.map(Item::Function);
    module.items.retain(|item| !matches!(item, Item::Prototype(..)));
    module
        .items
        .iter_mut()
        .filter(|item| matches!(item, Item::Function(_)))
        .for_each(|item| *item = order.next().unwrap_or(*item));
    true
}
