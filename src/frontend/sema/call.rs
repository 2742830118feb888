//! Calls to user-defined functions and GLSL built-in functions.

use smallvec::SmallVec;

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

type Types = SmallVec<Type, 4>;

/// The IR representation of a GLSL built-in function.
#[derive(Clone, Copy)]
enum Callee {
    Builtin(Builtin),
    /// A component-wise operator.
    Operator(BinaryOp),
    Not,
    TextureOperation {
        builtin: Builtin,
        projects: bool,
        has_offset: bool,
    },
}

const fn create_texture_callee(builtin: Builtin, projects: bool, has_offset: bool) -> Callee {
    Callee::TextureOperation { builtin, projects, has_offset }
}

/// The GLSL functions that do not map to the `Builtin` of the same name.
const LOWERED_FUNCTIONS: [(&str, Callee); 22] = [
    ("lessThan", Callee::Operator(BinaryOp::Lt)),
    ("lessThanEqual", Callee::Operator(BinaryOp::Le)),
    ("greaterThan", Callee::Operator(BinaryOp::Gt)),
    ("greaterThanEqual", Callee::Operator(BinaryOp::Ge)),
    ("equal", Callee::Operator(BinaryOp::Eq)),
    ("notEqual", Callee::Operator(BinaryOp::Ne)),
    ("matrixCompMult", Callee::Operator(BinaryOp::Mul)),
    ("not", Callee::Not),
    ("texture", create_texture_callee(Builtin::Sample, false, false)),
    ("textureProj", create_texture_callee(Builtin::Sample, true, false)),
    ("textureOffset", create_texture_callee(Builtin::Sample, false, true)),
    ("textureProjOffset", create_texture_callee(Builtin::Sample, true, true)),
    ("textureLod", create_texture_callee(Builtin::SampleLod, false, false)),
    ("textureProjLod", create_texture_callee(Builtin::SampleLod, true, false)),
    ("textureLodOffset", create_texture_callee(Builtin::SampleLod, false, true)),
    ("textureProjLodOffset", create_texture_callee(Builtin::SampleLod, true, true)),
    ("textureGrad", create_texture_callee(Builtin::SampleGrad, false, false)),
    ("textureProjGrad", create_texture_callee(Builtin::SampleGrad, true, false)),
    ("textureGradOffset", create_texture_callee(Builtin::SampleGrad, false, true)),
    ("textureProjGradOffset", create_texture_callee(Builtin::SampleGrad, true, true)),
    ("texelFetch", create_texture_callee(Builtin::Fetch, false, false)),
    ("texelFetchOffset", create_texture_callee(Builtin::Fetch, false, true)),
];

fn find_callee(name: &str) -> Option<Callee> {
    match Builtin::named(name).filter(|builtin| builtin.is_glsl()) {
        Some(builtin) if !builtin.reads_texture() || builtin == Builtin::TextureSize => Some(Callee::Builtin(builtin)),
        _ => LOWERED_FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, callee)| *callee),
    }
}

/// Maps a WebGL 1 function name to its GLSL ES 3.00 name. A shader may redefine the old names.
fn get_modern_name(name: &str) -> &str {
    match name {
        "texture2D" | "textureCube" | "texture3D" => "texture",
        "texture2DLod" | "texture2DLodEXT" | "textureCubeLod" | "textureCubeLodEXT" => "textureLod",
        "texture2DGradEXT" | "textureCubeGradEXT" => "textureGrad",
        "texture2DProj" => "textureProj",
        _ => name,
    }
}

pub fn is_builtin(name: &str) -> bool {
    find_callee(name).is_some()
}

pub fn list_builtin_names() -> impl Iterator<Item = &'static str> {
    let names = Builtin::ALL.iter().map(|builtin| builtin.info().name);
    names
        .filter(|name| matches!(find_callee(name), Some(Callee::Builtin(_))))
        .chain(LOWERED_FUNCTIONS.iter().map(|(name, _)| *name))
}

impl Checker<'_> {
    fn collect_types(&self, args: &[ExprId]) -> Types {
        args.iter().map(|&arg| self.type_of(arg)).collect()
    }

    pub(super) fn param_types(&self, function: FunctionId) -> impl Iterator<Item = Type> {
        self.module[function].params.iter().map(|&param| self.module[param].ty)
    }

    pub fn report_invalid_arguments(&mut self, name: &str, args: &[ExprId], location: SourceLocation) -> ExprId {
        self.report_invalid_expr(
            DiagnosticCode::NoMatchingOverload,
            args,
            location,
            format!("No overload of `{name}` accepts {}.", self.format_type_list(self.collect_types(args))),
        )
    }

    fn format_type_list(&self, types: impl IntoIterator<Item = Type>) -> String {
        format!("({})", types.into_iter().map(|ty| self.format_type(ty)).collect::<Vec<_>>().join(", "))
    }

    pub fn check_call(
        &mut self,
        overloads: &[FunctionId],
        args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        let types = self.collect_types(args);
        let Some(&function) = overloads.iter().find(|&&function| self.param_types(function).eq(types.iter().copied()))
        else {
            // A shader may overload a GLSL function; the built-in overloads stay visible.
            let builtin = self.check_builtin_call(self.module[overloads[0]].name, args, location, span);
            return builtin.unwrap_or_else(|| self.report_no_matching_overload(overloads, args, location));
        };
        self.build_call(function, args, location, span)
    }

    pub fn build_call(
        &mut self,
        function: FunctionId,
        args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        for (index, &arg) in args.iter().enumerate() {
            if self.module.get_direction(self.module[function].params[index]) != Direction::In {
                self.check_writable(arg);
            }
        }
        self.functions[function.index()].first_call.get_or_insert(location);
        let args = self.module.add_expr_list(args);
        self.build_expr(ExprKind::Call(function, args), span)
    }

    pub fn report_no_matching_overload(
        &mut self,
        overloads: &[FunctionId],
        args: &[ExprId],
        location: SourceLocation,
    ) -> ExprId {
        let name = self.module[self.module[overloads[0]].name].to_owned();
        let same_count: Vec<_> =
            overloads.iter().filter(|&&function| self.module[function].params.len() == args.len()).collect();
        if let [&candidate] = same_count[..] {
            for (index, (&arg, expected)) in args.iter().zip(self.param_types(candidate).collect::<Types>()).enumerate()
            {
                if let (Some(dimension), true) = (expected.as_combined_sampler(), expected != self.type_of(arg)) {
                    self.infer_channel_dimension(arg, dimension);
                }
                self.expect_type(arg, expected, |_| format!("Argument {} of `{name}`", index + 1));
            }
            return self.create_error_expr(location.site);
        }
        let signatures: Vec<_> =
            overloads.iter().take(6).map(|&function| self.format_type_list(self.param_types(function))).collect();
        let message = format!(
            "`{name}` takes {}, but is given {}.",
            signatures.join(" or "),
            self.format_type_list(self.collect_types(args))
        );
        self.report_invalid_expr(DiagnosticCode::NoMatchingOverload, args, location, message)
    }

    /// Checks a call to a GLSL built-in function. Returns `None` if there is none called `name`.
    pub fn check_builtin_call(
        &mut self,
        name: Symbol,
        args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> Option<ExprId> {
        let callee = find_callee(&self.module[name]).or_else(|| find_callee(get_modern_name(&self.module[name])))?;
        let types = self.collect_types(args);
        let node = match (callee, &types[..]) {
            (Callee::Builtin(Builtin::Atan), [_, _]) => self.resolve_builtin(Builtin::Atan2, args),
            (Callee::Builtin(Builtin::Mix), [first, _, factor])
                if (first.is_float() || !self.dialect.is_strict()) && factor.scalar() == Some(Scalar::Bool) =>
            {
                self.resolve_builtin(Builtin::Select, args)
            }
            (Callee::Builtin(builtin), _) => self.resolve_builtin(builtin, args),
            (Callee::Operator(op), &[left, right]) if left == right => match (op, left) {
                (BinaryOp::Mul, Type::Matrix { .. }) => Some(left),
                (BinaryOp::Mul, _) => None,
                (BinaryOp::Eq | BinaryOp::Ne, Type::Vector(..)) => Some(left.with_scalar(Scalar::Bool)),
                (_, Type::Vector(scalar, width)) if scalar != Scalar::Bool => Some(Type::Vector(Scalar::Bool, width)),
                _ => None,
            }
            .map(|ty| (ExprKind::Binary(op, args[0], args[1]), ty)),
            (Callee::Not, &[ty @ Type::Vector(Scalar::Bool, _)]) => Some((ExprKind::Unary(UnaryOp::Not, args[0]), ty)),
            (Callee::TextureOperation { builtin, projects, has_offset }, [_, _, ..]) => {
                self.resolve_texture_call(builtin, projects, has_offset, args)
            }
            _ => None,
        };
        let mut wider = [Scalar::Uint, Scalar::Float, Scalar::Double].into_iter().filter(|_| node.is_none());
        let min_rank = super::find_common_scalar(types.iter().copied()).map_or(0, |scalar| scalar as u8);
        let accepts_scalar = |scalar: &Scalar| match callee {
            Callee::Builtin(builtin) if *scalar == Scalar::Uint => {
                builtin.info().signature.is_some_and(|signature| signature.scalars.contains(scalar))
            }
            _ => *scalar != Scalar::Double || min_rank == Scalar::Double as u8,
        };
        if let Some(promoted) = wider
            .find(|scalar| *scalar as u8 >= min_rank && accepts_scalar(scalar))
            .and_then(|scalar| self.promote_arguments(args, scalar))
        {
            return self.check_builtin_call(name, &promoted, location, span);
        }
        Some(match node {
            Some((kind, ty)) => self.add_expr(kind, ty, span),
            None => {
                let has_int = types.iter().any(|ty| ty.scalar() == Some(Scalar::Int))
                    && !matches!(callee, Callee::TextureOperation { .. })
                    && self.dialect.is_strict();
                let hint = if has_int {
                    " There is no implicit conversion from `int` to `float`: write `1.0` for `1`."
                } else {
                    ""
                };
                let message =
                    format!("No overload of `{}` accepts {}.{hint}", &self.module[name], self.format_type_list(types));
                self.report_invalid_expr(DiagnosticCode::NoMatchingOverload, args, location, message)
            }
        })
    }

    pub(super) fn resolve_builtin(&mut self, builtin: Builtin, args: &[ExprId]) -> Option<(ExprKind, Type)> {
        let types = self.collect_types(args);
        let ty = match types.iter().any(|ty| ty.is_double()) && builtin.supports_doubles() {
            true if types.iter().any(|ty| ty.is_float()) => return None,
            true => {
                let swap = |ty: Type, from, to| if ty.scalar() == Some(from) { ty.with_scalar(to) } else { ty };
                let narrow: Types = types.iter().map(|&ty| swap(ty, Scalar::Double, Scalar::Float)).collect();
                swap(builtin.resolve_result_type(&narrow)?, Scalar::Float, Scalar::Double)
            }
            false => builtin.resolve_result_type(&types)?,
        };
        match builtin {
            Builtin::Modf => self.check_writable(args[1]),
            Builtin::Any | Builtin::All if types[0].is_scalar() => return None,
            Builtin::Clamp if types[1] != types[2] => return None,
            Builtin::Smoothstep if types[0] != types[1] => return None,
            _ => {}
        }
        Some((ExprKind::Builtin(builtin, self.module.add_expr_list(args)), ty))
    }

    fn resolve_texture_call(
        &mut self,
        mut builtin: Builtin,
        projects: bool,
        has_offset: bool,
        source_args: &[ExprId],
    ) -> Option<(ExprKind, Type)> {
        let dimension = self.type_of(source_args[0]).as_combined_sampler()?;
        let mut args: SmallVec<ExprId, 5> = source_args.into();
        if builtin == Builtin::Sample && args.len() == 3 + usize::from(has_offset) {
            // GLSL puts the bias after the offset.
            builtin = Builtin::SampleBias;
            args[2..].reverse();
        }
        let required_count = match builtin {
            Builtin::Sample => 2,
            Builtin::SampleGrad => 4,
            _ => 3,
        };
        if args.len() != required_count + usize::from(has_offset) {
            return None;
        }
        let position = self.type_of(args[1]);
        if projects {
            let is_valid =
                position.is_vector() && position.is_float() && position.width() > dimension.coordinate_count();
            let kind = ExprKind::Builtin(Builtin::Project, self.module.add_expr_list(&args[1..2]));
            (is_valid && dimension != Dimension::Cube).then_some(())?;
            args[1] =
                self.add_expr(kind, Type::Vector(Scalar::Float, dimension.coordinate_count()), self.span_of(args[1]));
        } else if dimension == Dimension::Flat && position.width() == 3 {
            let is_volume = builtin == Builtin::Fetch || has_offset || self.is_scaled(args[1]);
            self.infer_channel_dimension(args[0], if is_volume { Dimension::Volume } else { Dimension::Cube });
        }
        if has_offset {
            let offset = args[required_count];
            let in_range = |values: Constant| values.iter().all(|value| (-8..=7).contains(&value.as_i64()));
            if !self.module.evaluate(offset).is_some_and(in_range) {
                self.report_invalid_expr(
                    DiagnosticCode::ConstantRequired,
                    &[offset],
                    self.span_of(offset),
                    "A texel offset must be a constant from -8 to 7.".into(),
                );
            }
            if builtin == Builtin::Fetch && self.type_of(offset) == position {
                args[1] =
                    self.add_expr(ExprKind::Binary(BinaryOp::Add, args[1], offset), position, self.span_of(args[1]));
                args.pop();
            }
        }
        self.resolve_builtin(builtin, &args)
    }

    /// Whether `position` is scaled. Scaling a direction has no effect, so this implies a 3D texture and not a cubemap.
    fn is_scaled(&self, position: ExprId) -> bool {
        match self.module[position].kind {
            ExprKind::Binary(BinaryOp::Div, ..) => true,
            ExprKind::Binary(BinaryOp::Mul, left, right) => {
                self.type_of(left).is_scalar() || self.type_of(right).is_scalar()
            }
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, _) => self.is_scaled(left),
            _ => false,
        }
    }

    fn infer_channel_dimension(&mut self, sampler: ExprId, dimension: Dimension) {
        let uniform =
            self.module.find_root_variable(sampler).filter(|&var| self.module[var].storage == Storage::Uniform);
        self.inferred_dimensions.extend(uniform.map(|var| (var, dimension)));
    }
}
