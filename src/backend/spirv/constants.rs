//! Adds specialization constants, which naga does not write.
//!
//! Each override is passed to naga as a private variable, whose initializer then becomes a specialization constant.

use rspirv::spirv::{Decoration, Op};

use crate::ir::{Item, Module, Storage};

pub fn iter_instructions(mut words: &[u32]) -> impl Iterator<Item = &[u32]> {
    std::iter::from_fn(move || words.first().and_then(|first| words.split_off(..(first >> 16).max(1) as usize)))
}

pub fn has_opcode(instruction: &[u32], op: Op) -> bool {
    instruction[0] & 0xffff == op as u32
}

pub fn add_specialization_constants(words: Vec<u32>, module: &Module) -> Vec<u32> {
    let get_id_and_name = |item: &Item| match *item {
        Item::Var(var) if module[var].storage == Storage::Override => {
            Some((module.get_override_id(var), &module[module[var].name]))
        }
        _ => None,
    };
    let overrides: Vec<_> = module.items.iter().filter_map(get_id_and_name).collect();
    if overrides.is_empty() {
        return words;
    }
    let (mut out, mut ids, mut values) = (words[..5].to_vec(), Vec::new(), rustc_hash::FxHashMap::default());
    let (mut decorations, mut first_decoration) = (Vec::new(), None);
    for instruction in iter_instructions(&words[5..]) {
        if has_opcode(instruction, Op::Name) {
            let name: Vec<_> =
                instruction[2..].iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
            ids.extend(overrides.iter().find(|it| it.1.as_bytes() == name).map(|it| (instruction[1], it.0)));
        } else if [Op::Constant, Op::ConstantTrue, Op::ConstantFalse].into_iter().any(|op| has_opcode(instruction, op))
        {
            values.insert(instruction[2], instruction);
        } else if has_opcode(instruction, Op::TypeVoid) {
            first_decoration.get_or_insert(out.len());
        } else if let (true, &[_, _, variable, class, value]) = (has_opcode(instruction, Op::Variable), instruction)
            && class == rspirv::spirv::StorageClass::Private as u32
            && let (Some(&(_, id)), Some(constant)) =
                (ids.iter().find(|(named_id, _)| *named_id == variable), values.get(&value))
        {
            // The three specialization constant opcodes are in the same order as the ordinary constant opcodes.
            let spec_constant_id = out[3];
            out[3] += 1;
            out.extend(
                [constant[0] + Op::SpecConstant as u32 - Op::Constant as u32, constant[1], spec_constant_id]
                    .iter()
                    .chain(&constant[3..]),
            );
            out.extend(instruction[..4].iter().chain([&spec_constant_id]));
            decorations.extend([4 << 16 | Op::Decorate as u32, spec_constant_id, Decoration::SpecId as u32, id]);
            continue;
        }
        out.extend(instruction);
    }
    let insert_index = first_decoration.unwrap_or(out.len());
    out.splice(insert_index..insert_index, decorations);
    out
}
