//! Lowers built-in functions other than texture operations.

use naga::ir::{self, MathFunction};
use smallvec::SmallVec;

use super::ExprHandle;
use super::function::FunctionBuilder;
use super::globals::ExpressionBuilder;
use super::types::to_naga_scalar;
use crate::ir::*;
use crate::source::{Span, Stage};

impl FunctionBuilder<'_, '_> {
    pub(super) fn lower_builtin(&mut self, expr: ExprId, builtin: Builtin, args: &[ExprId]) -> ExprHandle {
        use Builtin::*;
        use ir::RelationalFunction as Test;
        let Expr { ty, span, .. } = self.module[expr];
        match builtin {
            _ if builtin.reads_texture() => return self.lower_texture_read(expr),
            _ if builtin.has_memory_effects() => {
                return self.lower_builtin_statement(expr).expect("a value is not void");
            }
            AtomicLoad => return self.lower_rvalue(args[0]),
            ArrayLength => {
                let array = self.lower_lvalue(args[0]);
                return self.add_expression(ir::Expression::ArrayLength(array), span);
            }
            _ => {}
        }
        let arg_values: SmallVec<ExprHandle, 3> = args.iter().map(|&arg| self.lower_rvalue(arg)).collect();
        let (first, first_type) = (arg_values[0], self.module[args[0]].ty);
        let build_relational = |fun| ir::Expression::Relational { fun, argument: first };
        let expression = match builtin {
            Any | All if first_type.is_scalar() => return first,
            Any => build_relational(Test::Any),
            All => build_relational(Test::All),
            IsNan => build_relational(Test::IsNan),
            IsInf => build_relational(Test::IsInf),
            Select => ir::Expression::Select { condition: arg_values[2], accept: arg_values[1], reject: first },
            FloatBitsToInt | FloatBitsToUint | IntBitsToFloat | UintBitsToFloat => {
                ir::Expression::Bitcast { expr: first, ty: self.builder.lower_type(ty) }
            }
            _ if builtin.is_derivative() => create_derivative(builtin, first),
            Runtime => {
                let pointer = self.add_local(None, ty, None, span);
                self.build_store(pointer, first, span);
                ir::Expression::Load { pointer }
            }
            _ => return self.build_math_call(to_math_function(builtin), &arg_values, span),
        };
        self.add_expression(expression, span)
    }

    pub(super) fn build_math_call(&mut self, fun: MathFunction, args: &[ExprHandle], span: Span) -> ExprHandle {
        let [arg1, arg2] = [1, 2].map(|index| args.get(index).copied());
        self.add_expression(ir::Expression::Math { fun, arg: args[0], arg1, arg2, arg3: None }, span)
    }

    /// Lowers a texture store, barrier, subgroup operation or atomic to a statement. The last two return a result.
    pub(super) fn lower_builtin_statement(&mut self, expr: ExprId) -> Option<ExprHandle> {
        let Expr { kind: ExprKind::Builtin(builtin, args), ty, span, .. } = self.module[expr] else { return None };
        let args = &self.module[args];
        let statement = match builtin {
            Builtin::Store => self.lower_texture_store(expr),
            Builtin::Barrier => ir::Statement::ControlBarrier(ir::Barrier::WORK_GROUP),
            Builtin::BufferBarrier => ir::Statement::ControlBarrier(ir::Barrier::STORAGE),
            Builtin::TextureBarrier => ir::Statement::ControlBarrier(ir::Barrier::TEXTURE),
            Builtin::SharedFence => ir::Statement::MemoryBarrier(ir::Barrier::WORK_GROUP),
            Builtin::DeviceFence => {
                let mut memory = ir::Barrier::STORAGE | ir::Barrier::TEXTURE;
                memory.set(ir::Barrier::WORK_GROUP, self.module.interface.stage == Stage::Compute);
                ir::Statement::MemoryBarrier(memory)
            }
            Builtin::AtomicStore => {
                ir::Statement::Store { pointer: self.lower_lvalue(args[0]), value: self.lower_rvalue(args[1]) }
            }
            _ if builtin.is_subgroup_operation() => {
                return Some(self.lower_subgroup_operation(builtin, args, ty, span));
            }
            _ => return Some(self.lower_atomic(builtin, args, span)),
        };
        self.push_statement(statement, span);
        None
    }

    fn lower_atomic(&mut self, builtin: Builtin, args: &[ExprId], span: Span) -> ExprHandle {
        use ir::AtomicFunction::*;
        let (pointer, value_type) = (self.lower_lvalue(args[0]), self.module[args[1]].ty);
        let compare = (builtin == Builtin::AtomicCompareExchange).then(|| self.lower_rvalue(args[1]));
        let value = self.lower_rvalue(args[args.len() - 1]);
        let fun = match builtin {
            Builtin::AtomicAdd => Add,
            Builtin::AtomicMin => Min,
            Builtin::AtomicMax => Max,
            Builtin::AtomicAnd => And,
            Builtin::AtomicOr => InclusiveOr,
            Builtin::AtomicXor => ExclusiveOr,
            _ => Exchange { compare },
        };
        let ty = match (compare, value_type) {
            (Some(_), Type::Scalar(kind)) => {
                let result_type = ir::PredeclaredType::AtomicCompareExchangeWeakResult(to_naga_scalar(kind));
                self.builder.naga_module.generate_predeclared_type(result_type)
            }
            _ => self.builder.lower_type(value_type),
        };
        let result =
            self.add_result_expression(ir::Expression::AtomicResult { ty, comparison: compare.is_some() }, span);
        self.push_statement(ir::Statement::Atomic { pointer, fun, value, result: Some(result) }, span);
        result
    }
}

fn create_derivative(builtin: Builtin, expr: ExprHandle) -> ir::Expression {
    use Builtin::*;
    let axis = match builtin {
        DFdx | DFdxFine | DFdxCoarse => ir::DerivativeAxis::X,
        DFdy | DFdyFine | DFdyCoarse => ir::DerivativeAxis::Y,
        _ => ir::DerivativeAxis::Width,
    };
    let ctrl = match builtin {
        DFdxFine | DFdyFine => ir::DerivativeControl::Fine,
        DFdxCoarse | DFdyCoarse => ir::DerivativeControl::Coarse,
        _ => ir::DerivativeControl::None,
    };
    ir::Expression::Derivative { axis, ctrl, expr }
}

fn to_math_function(builtin: Builtin) -> MathFunction {
    /// The first list has the functions whose naga name is the same; the second maps the others.
    macro_rules! table {
        ($($same:ident)*; $($ours:ident => $theirs:ident),*) => {
            match builtin {
                $(Builtin::$same => MathFunction::$same,)*
                $(Builtin::$ours => MathFunction::$theirs,)*
                _ => unreachable!("{builtin:?} is not a naga math function"),
            }
        };
    }
    table! {
        Radians Degrees Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Asinh Acosh Atanh Pow Exp Log Exp2 Log2 Sqrt
        InverseSqrt Abs Sign Floor Trunc Round Ceil Fract Min Max Clamp Saturate Mix Step Length Distance Dot Cross
        Normalize FaceForward Reflect Refract Transpose Determinant Inverse ReverseBits;
        RoundEven => Round, Smoothstep => SmoothStep,
        CountBits => CountOneBits, LowestBit => FirstTrailingBit, HighestBit => FirstLeadingBit,
        PackSnorm => Pack2x16snorm, PackUnorm => Pack2x16unorm, PackHalf => Pack2x16float,
        UnpackSnorm => Unpack2x16snorm, UnpackUnorm => Unpack2x16unorm, UnpackHalf => Unpack2x16float
    }
}
