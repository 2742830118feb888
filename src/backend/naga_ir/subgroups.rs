//! Lowers subgroup operations.

use naga::ir::{self, CollectiveOperation, GatherMode, SubgroupOperation};

use super::function::FunctionBuilder;
use super::globals::ExpressionBuilder;
use super::{ExprHandle, ModuleBuilder};
use crate::ir::*;
use crate::source::Span;

impl FunctionBuilder<'_, '_> {
    pub(super) fn lower_subgroup_operation(
        &mut self,
        builtin: Builtin,
        args: &[ExprId],
        ty: Type,
        span: Span,
    ) -> ExprHandle {
        let args = Vec::from_iter(args.iter().map(|&arg| self.lower_rvalue(arg)));
        match builtin {
            Builtin::SubgroupSize => self.load_subgroup_input(ir::BuiltIn::SubgroupSize, span),
            Builtin::SubgroupIndex => self.load_subgroup_input(ir::BuiltIn::SubgroupInvocationId, span),
            Builtin::SubgroupElect => {
                let lane = self.load_subgroup_input(ir::BuiltIn::SubgroupInvocationId, span);
                let first_lane =
                    self.build_subgroup_statement(Builtin::SubgroupBroadcastFirst, &[lane], Type::UINT, span);
                self.build_binary(BinaryOp::Eq, lane, first_lane, span)
            }
            // naga's own operation requires a constant index.
            Builtin::QuadBroadcast => {
                let lane = self.load_subgroup_input(ir::BuiltIn::SubgroupInvocationId, span);
                let mask = self.build_literal(Value::Uint(!3), span);
                let first_lane = self.build_binary(BinaryOp::BitAnd, lane, mask, span);
                let source_lane = self.build_binary(BinaryOp::Add, first_lane, args[1], span);
                self.build_subgroup_statement(Builtin::SubgroupShuffle, &[args[0], source_lane], ty, span)
            }
            Builtin::SubgroupBallot => {
                let result = self.add_result_expression(ir::Expression::SubgroupBallotResult, span);
                self.push_statement(ir::Statement::SubgroupBallot { result, predicate: Some(args[0]) }, span);
                result
            }
            _ => self.build_subgroup_statement(builtin, &args, ty, span),
        }
    }

    fn build_subgroup_statement(&mut self, builtin: Builtin, args: &[ExprHandle], ty: Type, span: Span) -> ExprHandle {
        let ty = self.builder.lower_type(ty);
        let (argument, result) =
            (args[0], self.add_result_expression(ir::Expression::SubgroupOperationResult { ty }, span));
        let gather = |mode| ir::Statement::SubgroupGather { mode, argument, result };
        let combine =
            |op, collective_op| ir::Statement::SubgroupCollectiveOperation { op, collective_op, argument, result };
        let reduce = |op| combine(op, CollectiveOperation::Reduce);
        let statement = match builtin {
            Builtin::SubgroupAll => reduce(SubgroupOperation::All),
            Builtin::SubgroupAny => reduce(SubgroupOperation::Any),
            Builtin::SubgroupAdd => reduce(SubgroupOperation::Add),
            Builtin::SubgroupMul => reduce(SubgroupOperation::Mul),
            Builtin::SubgroupMin => reduce(SubgroupOperation::Min),
            Builtin::SubgroupMax => reduce(SubgroupOperation::Max),
            Builtin::SubgroupAnd => reduce(SubgroupOperation::And),
            Builtin::SubgroupOr => reduce(SubgroupOperation::Or),
            Builtin::SubgroupXor => reduce(SubgroupOperation::Xor),
            Builtin::SubgroupExclusiveAdd => combine(SubgroupOperation::Add, CollectiveOperation::ExclusiveScan),
            Builtin::SubgroupExclusiveMul => combine(SubgroupOperation::Mul, CollectiveOperation::ExclusiveScan),
            Builtin::SubgroupBroadcastFirst => gather(GatherMode::BroadcastFirst),
            Builtin::SubgroupShuffle => gather(GatherMode::Shuffle(args[1])),
            Builtin::QuadSwapX => gather(GatherMode::QuadSwap(ir::Direction::X)),
            Builtin::QuadSwapY => gather(GatherMode::QuadSwap(ir::Direction::Y)),
            Builtin::QuadSwapDiagonal => gather(GatherMode::QuadSwap(ir::Direction::Diagonal)),
            _ => unreachable!("{builtin:?} is not a subgroup statement"),
        };
        self.push_statement(statement, span);
        result
    }

    /// Reads the private variable that holds `input`. naga provides it only as an argument of the entry point.
    fn load_subgroup_input(&mut self, input: ir::BuiltIn, span: Span) -> ExprHandle {
        let builder = &mut *self.builder;
        let known = builder.subgroup_inputs.iter().find(|(known, _)| *known == input).map(|&(_, variable)| variable);
        let variable = known.unwrap_or_else(|| {
            let name = if input == ir::BuiltIn::SubgroupSize { "lane_count" } else { "lane" };
            let variable = ir::GlobalVariable {
                name: Some(name.into()),
                space: ir::AddressSpace::Private,
                binding: None,
                ty: builder.lower_type(Type::UINT),
                init: None,
                memory_decorations: ir::MemoryDecorations::empty(),
            };
            let variable = builder.naga_module.global_variables.append(variable, naga::Span::UNDEFINED);
            builder.subgroup_inputs.push((input, variable));
            variable
        });
        let pointer = self.add_expression(ir::Expression::GlobalVariable(variable), span);
        self.build_load(pointer, span)
    }
}

impl ModuleBuilder<'_> {
    /// Makes `entry` receive each subgroup input that the module reads, and store it in its private variable.
    pub(super) fn add_subgroup_inputs(&mut self, entry: &mut ir::Function) {
        for (input, variable) in std::mem::take(&mut self.subgroup_inputs) {
            let (span, index) = (naga::Span::UNDEFINED, entry.arguments.len() as u32);
            let binding = Some(ir::Binding::BuiltIn(input));
            entry.arguments.push(ir::FunctionArgument { name: None, ty: self.lower_type(Type::UINT), binding });
            let [pointer, value] = [ir::Expression::GlobalVariable(variable), ir::Expression::FunctionArgument(index)]
                .map(|expression| entry.expressions.append(expression, span));
            entry.body.splice(..0, ir::Block::from_vec(vec![ir::Statement::Store { pointer, value }]));
        }
    }
}
