//! Vulkan requires the sample mask to be declared as an array, and naga declares it as a scalar.

use rspirv::spirv::{BuiltIn, Decoration, Op};

use super::constants::{has_opcode, iter_instructions};

fn push_instruction(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}

fn allocate_id(out: &mut [u32]) -> u32 {
    out[3] += 1;
    out[3] - 1
}

pub fn declare_as_array(words: Vec<u32>) -> Vec<u32> {
    let is_mask_decoration = |it: &&[u32]| {
        has_opcode(it, Op::Decorate) && it[2..] == [Decoration::BuiltIn as u32, BuiltIn::SampleMask as u32]
    };
    let before_types = iter_instructions(&words[5..]).take_while(|it| !has_opcode(it, Op::TypeVoid));
    let masks: Vec<_> = before_types.filter(is_mask_decoration).map(|decoration| decoration[1]).collect();
    if masks.is_empty() {
        return words;
    }
    // For each mask: its id, the pointer type of its element, and the id of a zero constant.
    let (mut out, mut declared) = (words[..5].to_vec(), Vec::new());
    for instruction in iter_instructions(&words[5..]) {
        let mut instruction = instruction.to_vec();
        let pointer_operand = [(Op::Load, 3), (Op::Store, 1)]
            .into_iter()
            .find(|&(op, _)| has_opcode(&instruction, op))
            .map(|(_, operand_index)| operand_index);
        if has_opcode(&instruction, Op::Variable) && masks.contains(&instruction[2]) {
            let old_type =
                iter_instructions(&words[5..]).find(|it| has_opcode(it, Op::TypePointer) && it[1] == instruction[1]);
            let (element_type, [zero, one, array, array_pointer_type]) =
                (old_type.map_or(0, |it| it[3]), [(); 4].map(|()| allocate_id(&mut out)));
            push_instruction(&mut out, Op::Constant, &[element_type, zero, 0]);
            push_instruction(&mut out, Op::Constant, &[element_type, one, 1]);
            push_instruction(&mut out, Op::TypeArray, &[array, element_type, one]);
            push_instruction(&mut out, Op::TypePointer, &[array_pointer_type, instruction[3], array]);
            declared.push((instruction[2], std::mem::replace(&mut instruction[1], array_pointer_type), zero));
        } else if let Some(operand_index) = pointer_operand
            && let Some(&(mask, element_pointer_type, zero)) =
                declared.iter().find(|(mask, ..)| *mask == instruction[operand_index])
        {
            instruction[operand_index] = allocate_id(&mut out);
            push_instruction(
                &mut out,
                Op::AccessChain,
                &[element_pointer_type, instruction[operand_index], mask, zero],
            );
        }
        out.extend(instruction);
    }
    out
}
