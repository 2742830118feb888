//! naga counts the layers of any image with `OpImageQuerySizeLod`, which is invalid for an image without levels.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use super::constants::iter_instructions;

const HEADER_WORD_COUNT: usize = 5;

/// Replaces that instruction by `OpImageQuerySize` for storage and multisampled images.
pub fn remove_invalid_levels(words: Vec<u32>) -> Vec<u32> {
    let (header, body) = words.split_at(HEADER_WORD_COUNT);
    let mut output = Vec::with_capacity(words.len());
    output.extend_from_slice(header);
    // The ids of such image types, and of their values.
    let mut single_level_ids = FxHashSet::default();
    for instruction in iter_instructions(body) {
        match (Op::from_u32(instruction[0] & 0xffff), &instruction[1..]) {
            (Some(Op::TypeImage), &[id, _, _, _, _, multisampled, sampled, ..])
                if multisampled == 1 || sampled == 2 =>
            {
                single_level_ids.insert(id);
            }
            (Some(Op::Load | Op::FunctionParameter), &[ty, id, ..]) if single_level_ids.contains(&ty) => {
                single_level_ids.insert(id);
            }
            (Some(Op::ImageQuerySizeLod), &[ty, id, image, _]) if single_level_ids.contains(&image) => {
                output.extend([4 << 16 | Op::ImageQuerySize as u32, ty, id, image]);
                continue;
            }
            _ => {}
        }
        output.extend_from_slice(instruction);
    }
    output
}
