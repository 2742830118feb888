//! Emulates in the shader what a ReShade sampler can do and a WebGPU sampler cannot: a border, a level-of-detail bias,
//! and the sampling of an integer texture.
//!
//! ```text
//! sampler S { Texture = T; MipLODBias = 2; };       tex2D(S, uv)      textureSampleBias(S, S_sampler, uv, 2.0)
//! sampler S { Texture = T; AddressU = BORDER; };    tex2D(S, uv)      sample_S(uv)
//! ```
//!
//! A border is zero, so a lookup with one equals the lookup clamped to the edge, scaled by the weight of the filter
//! taps that lie inside the texture. The functions that compute this are generated as GLSL, one set for each sampler.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::link::DeclarationInfo;
use crate::frontend::parse::Parser;
use crate::frontend::sema::SymbolKind;
use crate::graph::SamplerSettings;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// The state of one sampler that needs emulation.
struct EmulatedSampler {
    var: VarId,
    ty: Texture,
    settings: SamplerSettings,
    has_border: [bool; 3],
    lod_bias: f32,
    level_count: u32,
    /// Without an alpha component, a texture reads 1 there, in the border too.
    has_alpha: bool,
}

impl EmulatedSampler {
    /// Returns `None` if `var` is not a sampler, or if a WebGPU sampler can express its state.
    fn new(module: &Module, declared: &DeclarationInfo, var: VarId) -> Option<Self> {
        let (view, Type::Texture(ty)) = (declared.views.get(&var)?, module[var].ty) else { return None };
        let texture = &declared.effect.textures[view.texture as usize];
        let sampler = Self {
            var,
            ty,
            settings: view.sampler.clone(),
            has_border: view.has_border,
            lod_bias: view.lod_bias,
            level_count: texture.levels,
            has_alpha: texture.semantic != "DEPTH" && TexelFormat::from_name(&texture.format)?.component_count() == 4,
        };
        let is_emulated = sampler.uses_border() || sampler.uses_lod_bias() || ty.scalar != Scalar::Float;
        (ty.has_any_flag(TextureFlags::COMBINED) && is_emulated).then_some(sampler)
    }

    fn uses_border(&self) -> bool {
        self.has_border.contains(&true)
    }

    fn uses_lod_bias(&self) -> bool {
        self.lod_bias != 0.0 && self.depends_on_lod()
    }

    fn has_mixed_filters(&self) -> bool {
        self.settings.mag_filter != self.settings.min_filter
    }

    fn depends_on_lod(&self) -> bool {
        self.level_count > 1 || self.has_mixed_filters()
    }

    /// A GLSL expression for the product of the components of `vector` along the axes that have a border.
    fn format_border_product(&self, vector: &str) -> String {
        let axes = ['x', 'y', 'z'].into_iter().zip(self.has_border).filter(|(_, has_border)| *has_border);
        axes.map(|(axis, _)| format!("{vector}.{axis}")).collect::<Vec<_>>().join(" * ")
    }

    /// A function that filters one mip level. It takes `level` and `is_linear` only where they can vary.
    fn format_level_function(&self, offset: &str) -> String {
        let (linear_weight, nearest_weight) =
            ("clamp(min(texel, size - texel) + 0.5, 0.0, 1.0)", "step(0.0, texel) - step(size, texel)");
        let (level_param, level, level_index) =
            if self.level_count > 1 { (", float level", "level", "int(level)") } else { ("", "0.0", "0") };
        let position = if offset.is_empty() { "position" } else { "texel / size" };
        let (filter_param, weight, position) = match self.settings.mag_filter.as_str() {
            // The bound sampler is linear, which reads exactly one texel at a texel's center.
            _ if self.has_mixed_filters() => (
                ", bool is_linear",
                format!("is_linear ? {linear_weight} : {nearest_weight}"),
                "(is_linear ? texel : floor(texel) + 0.5) / size",
            ),
            "linear" => ("", linear_weight.into(), position),
            _ => ("", nearest_weight.into(), position),
        };
        let coverage = self.format_border_product("weight");
        let result = match self.has_alpha {
            true => format!("color * ({coverage})"),
            false => format!("vec4(color.rgb * ({coverage}), 1.0)"),
        };
        format!(
            "vec4 emulated(F position{level_param}{filter_param}) {{
                F size = F(textureSize(source, {level_index}));
                F texel = position * size{offset};
                F weight = {weight};
                vec4 color = textureLod(source, {position}, {level});
                return {result};
            }}"
        )
    }

    /// A function that chooses the level of detail as `builtin` does, and calls the level function as `sample_level`.
    fn format_lod_function(&self, builtin: Builtin) -> String {
        let format_gradient_lod =
            |x: &str, y: &str| format!("log2(max(max(length({x} * size), length({y} * size)), 1e-20))");
        let implicit_lod = format_gradient_lod("dFdx(position)", "dFdy(position)");
        let (params, mut lod) = match builtin {
            Builtin::SampleLod => (", float level", "level".into()),
            Builtin::SampleGrad => (", F gradient_x, F gradient_y", format_gradient_lod("gradient_x", "gradient_y")),
            Builtin::SampleBias => (", float bias", implicit_lod + " + bias"),
            _ => ("", implicit_lod),
        };
        if self.lod_bias != 0.0 {
            lod += &format!(" + {:?}", self.lod_bias);
        }
        let size = if builtin == Builtin::SampleLod { "" } else { "F size = F(textureSize(source, 0));" };
        let SamplerSettings { lod_min_clamp, lod_max_clamp, min_filter, mipmap_filter, .. } = &self.settings;
        let filter_arg = match min_filter.as_str() {
            _ if !self.has_mixed_filters() => "",
            "linear" => ", lod > 0.0",
            _ => ", lod <= 0.0",
        };
        let last_level = (self.level_count - 1) as f32;
        let format_call = |level: &str| format!("sample_level(position, min({level}, {last_level:?}){filter_arg})");
        let result = match mipmap_filter.as_str() {
            _ if self.level_count == 1 => format!("sample_level(position{filter_arg})"),
            "linear" => format!("mix({}, {}, fract(lod))", format_call("floor(lod)"), format_call("ceil(lod)")),
            _ => format_call("floor(lod + 0.5)"),
        };
        format!(
            "vec4 emulated(F position{params}) {{
                {size}
                float lod = clamp({lod}, {lod_min_clamp:?}, {lod_max_clamp:?});
                return {result};
            }}"
        )
    }

    /// `corner` is the point that the four texels share. The 1/512 is Direct3D's rounding to eight fractional bits.
    fn format_gather_function(&self, component: i64, offset: &str) -> String {
        let masks = ["vec4(low.x, high.xx, low.x)", "vec4(high.yy, low.yy)"].into_iter().zip(self.has_border);
        let mask = masks.filter(|(_, has_border)| *has_border).map(|(mask, _)| mask).collect::<Vec<_>>().join(" * ");
        format!(
            "V emulated(vec2 position) {{
                vec2 size = vec2(textureSize(source, 0));
                vec2 corner = floor(position * size + (0.5 + 1.0 / 512.0)){offset};
                vec2 low = step(1.0, corner) - step(size + 1.0, corner);
                vec2 high = step(0.0, corner) - step(size, corner);
                return textureGather(source, corner / size, {component}) * V({mask});
            }}"
        )
    }
}

/// Direct3D 11 cannot sample an integer texture, so ReShade fetches the texel and ignores the sampler's state.
fn format_integer_function(has_level: bool, offset: &str) -> String {
    let (param, level) = if has_level { (", float level", "int(level)") } else { ("", "0") };
    format!(
        "V emulated(F position{param}) {{
            return texelFetch(source, I(trunc(position * F(textureSize(source, {level}))){offset}), {level});
        }}"
    )
}

/// Adds `lod_bias` to the level of detail of a lookup.
fn apply_lod_bias(module: &mut Module, expr: ExprId, lod_bias: f32) {
    let Expr { kind: ExprKind::Builtin(builtin, args), span, .. } = module[expr] else { return };
    let mut args = module.copy_args(args);
    let (op, operand, operand_count) = match builtin {
        Builtin::Sample => {
            args.insert(2, module.build_literal(Value::Float(lod_bias), span));
            let args = module.add_expr_list(&args);
            return module.set_expr_kind(expr, ExprKind::Builtin(Builtin::SampleBias, args));
        }
        Builtin::SampleGrad => (BinaryOp::Mul, lod_bias.exp2(), 2),
        _ => (BinaryOp::Add, lod_bias, 1),
    };
    for &arg in &args[2..][..operand_count] {
        let (ty, operand) = (module[arg].ty, module.build_literal(Value::Float(operand), span));
        module.wrap_expr(arg, |module, original| module.build_binary(op, original, operand, ty));
    }
}

/// The generated functions, by their sampler and their text.
type FunctionCache = FxHashMap<(VarId, String), FunctionId>;

fn find_emulated_samplers(parser: &Parser) -> FxHashMap<VarId, EmulatedSampler> {
    let find = |&var: &VarId| Some((var, EmulatedSampler::new(&parser.check.module, &parser.declared, var)?));
    parser.declared.views.keys().filter_map(find).collect()
}

/// The parameters that are connected through calls to an emulated sampler. Their functions must be specialized
/// before `emulate_samplers`, so that each lookup names its sampler.
pub fn find_emulated_sampler_params(parser: &Parser) -> FxHashSet<VarId> {
    let (module, mut pending) = (&parser.check.module, Vec::from_iter(find_emulated_samplers(parser).into_keys()));
    let (mut neighbors, mut params) = (FxHashMap::<VarId, Vec<VarId>>::default(), FxHashSet::default());
    for expr in if pending.is_empty() { Vec::new() } else { module.collect_used_exprs() } {
        let ExprKind::Call(function, args) = module[expr].kind else { continue };
        for (&param, &arg) in module[function].params.iter().zip(&module[args]) {
            if let Some(arg) = module.find_root_variable(arg).filter(|_| module[param].ty.is_handle()) {
                neighbors.entry(arg).or_default().push(param);
                let is_forwarded = matches!(module[arg].storage, Storage::Param(_));
                neighbors.entry(param).or_default().extend(is_forwarded.then_some(arg));
            }
        }
    }
    while let Some(var) = pending.pop() {
        pending.extend(neighbors.remove(&var).into_iter().flatten().filter(|&param| params.insert(param)));
    }
    params
}

/// Rewrites each lookup through an emulated sampler. It runs after `finish`, while samplers are still combined.
pub fn emulate_samplers(parser: &mut Parser) {
    let samplers = find_emulated_samplers(parser);
    if samplers.is_empty() {
        return;
    }
    // Specialization has added functions that the checker has no entry for.
    parser.check.functions.resize_with(parser.check.module.functions.len(), Default::default);
    for sampler in samplers.values() {
        // The generated GLSL uses the texture's IR type.
        let flags = sampler.ty.flags - TextureFlags::LINE;
        parser.check.module[sampler.var].ty = Type::Texture(Texture { components: 4, flags, ..sampler.ty });
        if let Some(view) = parser.declared.views.get_mut(&sampler.var).filter(|_| sampler.uses_border())
            && sampler.has_mixed_filters()
        {
            (view.sampler.mag_filter, view.sampler.min_filter) = ("linear".into(), "linear".into());
        }
    }
    let mut cache = FunctionCache::default();
    for expr in parser.check.module.collect_used_exprs() {
        let module = &parser.check.module;
        let lookup = module.decode_texture_operation(expr).filter(|lookup| lookup.builtin.uses_sampler());
        if let Some(sampler) = lookup.and_then(|lookup| samplers.get(&module.find_root_variable(lookup.texture)?)) {
            emulate_lookup(parser, expr, sampler, &mut cache);
        }
    }
}

fn emulate_lookup(
    parser: &mut Parser,
    expr: ExprId,
    sampler: &EmulatedSampler,
    cache: &mut FunctionCache,
) -> Option<()> {
    let module = &mut parser.check.module;
    let (span, TextureOperation { builtin, position, extra_args: rest, offset, .. }) =
        (module[expr].span, module.decode_texture_operation(expr)?);
    let offset = offset.and_then(|offset| module.evaluate(offset)).map_or(String::new(), |values| {
        format!(" + F({})", values.iter().map(|value| value.as_i64().to_string()).collect::<Vec<_>>().join(", "))
    });
    let mut args: Vec<_> = position.into_iter().chain(rest.iter().copied()).collect();
    let mut note = "WebGPU has no border address mode, so a polyfill scales the result by its coverage.";
    let function = match builtin {
        Builtin::Gather => {
            let component = module.evaluate_integer(args.pop()?)?;
            (sampler.uses_border() && (component < 3 || sampler.has_alpha)).then_some(())?;
            generate_function(
                parser,
                sampler,
                "gather",
                sampler.format_gather_function(component, &offset),
                None,
                cache,
            )?
        }
        _ if sampler.ty.scalar != Scalar::Float => {
            note = "An integer texture cannot be sampled, so a polyfill fetches the texel.";
            let has_level = builtin == Builtin::SampleLod;
            args.truncate(1 + usize::from(has_level));
            generate_function(parser, sampler, "sample", format_integer_function(has_level, &offset), None, cache)?
        }
        _ if !sampler.uses_border() => {
            module.add_note(span, "A WebGPU sampler has no level-of-detail bias, so the sample operation applies it.");
            apply_lod_bias(module, expr, sampler.lod_bias);
            return Some(());
        }
        _ if sampler.depends_on_lod() || args[1..].iter().any(|&arg| module[arg].has_any_trait(Traits::EFFECTS)) => {
            let text = sampler.format_level_function(&offset);
            let callee = generate_function(parser, sampler, "sample_level", text, None, cache)?;
            generate_function(parser, sampler, "sample", sampler.format_lod_function(builtin), Some(callee), cache)?
        }
        _ => {
            args.truncate(1);
            generate_function(parser, sampler, "sample", sampler.format_level_function(&offset), None, cache)?
        }
    };
    let module = &mut parser.check.module;
    module.add_note(span, note);
    let args = module.add_expr_list(&args);
    module.set_expr_kind(expr, ExprKind::Call(function, args));
    Some(())
}

/// Parses `text` as a function named `prefix` and the sampler's name, and declares it after the sampler.
/// In `text`, `source` is the sampler, `sample_level` is `callee`, and `F`, `I` and `V` are the types of a
/// position, a texel index and a texel.
fn generate_function(
    parser: &mut Parser,
    sampler: &EmulatedSampler,
    prefix: &str,
    text: String,
    callee: Option<FunctionId>,
    cache: &mut FunctionCache,
) -> Option<FunctionId> {
    let key = (sampler.var, format!("{callee:?}{text}"));
    if let Some(&function) = cache.get(&key) {
        return Some(function);
    }
    let width = sampler.ty.dimension.coordinate_count();
    let names = [
        ("source", SymbolKind::Var(sampler.var)),
        ("F", SymbolKind::Alias(Type::Vector(Scalar::Float, width), None)),
        ("I", SymbolKind::Alias(Type::Vector(Scalar::Int, width), None)),
        ("V", SymbolKind::Alias(sampler.ty.texel_type(), None)),
    ];
    let callee_name = callee.map(|callee| ("sample_level", SymbolKind::Functions([callee].into_iter().collect())));
    let names = names.into_iter().chain(callee_name);
    // A function's text is one line, so that the output is laid out by the printer.
    let function = parser.instantiate_library_function(&text.replace('\n', " "), names);

    let module = &mut parser.check.module;
    let Var { name, span, .. } = module[sampler.var];
    let Some(function) = function else {
        parser.check.report.error(
            DiagnosticCode::UnsupportedFeature,
            span,
            "The state of this sampler cannot be emulated for this texture type.",
        );
        return None;
    };
    module[function].name = module.intern_symbol(&format!("{prefix}_{}", module[name].replace("::", "_")));
    module[function].span = Span::NONE;
    let predecessor = callee.map_or(Item::Var(sampler.var), Item::Function);
    let index = module.items.iter().position(|&item| item == predecessor).map_or(0, |index| index + 1);
    module.items.insert(index, Item::Function(function));
    cache.insert(key, function);
    Some(function)
}
