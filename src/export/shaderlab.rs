//! Names for a Unity material's properties, which all passes share.

use super::{ExportPass, format_pass_identifier};
use crate::ir::Module;
use crate::project::PassKind;
use crate::transform::list_controls;

/// In lower case and separated by spaces. ShaderLab reads them in any case.
const KEYWORDS: &str = "add alphatest alphatomask ambient any bind bindchannels blend blendop category color colorburn \
    colordodge colormask colormaterial conservative constantalpha constantcolor cube cubearray cull customeditor darken \
    dependency difference diffuse dstalpha dstcolor emission exclusion fallback false float fog front gpuprogramid \
    grabpass hardlight hslcolor hslhue hslluminosity hslsaturation int integer lighten lighting lod logicaland \
    logicalandinverted logicalandreverse logicalclear logicalcopy logicalcopyinverted logicalequiv logicalinvert \
    logicalnand logicalnoop logicalnor logicalor logicalorinverted logicalorreverse logicalset logicalxor material \
    matrix max min multiply name off offset on one oneminusconstantalpha oneminusconstantcolor oneminusdstalpha \
    oneminusdstcolor oneminussrcalpha oneminussrccolor overlay pass properties range rect revsub screen \
    separatespecular settexture shader shininess softlight specular srcalpha srcalphasaturate srccolor stencil sub \
    subshader tags true usepass vector zclip zero ztest zwrite";

/// Renames each uniform that is named like a keyword, or like a different uniform of an earlier pass.
pub fn rename_properties(module: &mut Module, kind: PassKind, earlier_passes: &[ExportPass]) {
    for member in module.interface.clone().get_default_members() {
        let var = member.var;
        let mut name = module[module[var].name].to_owned();
        if KEYWORDS.split(' ').any(|keyword| name.eq_ignore_ascii_case(keyword)) {
            name.push('_');
        }
        let control = &list_controls(module, member)[0];
        let mut earlier = earlier_passes.iter().flat_map(|pass| &pass.shader.uniforms);
        if earlier.any(|other| {
            let first = &other.controls[0];
            other.declaration.name == name
                && (&first.name, &first.scalar, first.components)
                    != (&control.name, &control.scalar, control.components)
        }) {
            name = format!("{}_{}", name.trim_end_matches('_'), format_pass_identifier(kind));
        }
        module[var].name = module.intern_symbol(&name);
    }
}
