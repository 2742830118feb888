//! The code that Shadertoy adds to a pass: `st_assert`, and the `main` that calls the entry function.

use super::ShadertoyEnvironment;
use crate::frontend::sema::{Checker, SymbolKind};
use crate::ir::*;
use crate::project::{PassKind, rename_identifier};

/// `st_assert` overwrites the pixel with the color of its first failed assertion.
pub const ASSERTIONS: &str = "
int failedAssertion = -1;
void st_assert(bool holds, int colour) { if (!holds && failedAssertion < 0) failedAssertion = clamp(colour, 0, 3); }
void st_assert(bool holds) { st_assert(holds, 0); }";

const IMAGE_MAIN: &str = "vec4 main() {
    vec4 color;
    mainImage(color, gl_FragCoord.xy);
    return vec4(color.rgb, 1.0);
}";

const IMAGE_MAIN_WITH_ASSERTIONS: &str = "vec4 main() {
    vec4 color;
    mainImage(color, gl_FragCoord.xy);
    if (failedAssertion >= 0) color.rgb = vec3(failedAssertion % 3 == 0, failedAssertion % 2 == 1, failedAssertion == 2);
    return vec4(color.rgb, 1.0);
}";

const BUFFER_MAIN: &str = "vec4 main() {
    vec4 color;
    mainImage(color, gl_FragCoord.xy);
    return color;
}";

const CUBE_MAIN: &str = "vec4 main() {
    vec2 st = 2.0 * gl_FragCoord.xy / iResolution.xy - 1.0;
    vec3 rays[6] = vec3[6](
        vec3(1.0, -st.y, -st.x), vec3(-1.0, -st.y, st.x),
        vec3(st.x, 1.0, st.y), vec3(st.x, -1.0, -st.y),
        vec3(st.x, -st.y, 1.0), vec3(-st.x, -st.y, -1.0));
    vec4 color;
    mainCubemap(color, gl_FragCoord.xy, vec3(0.0), normalize(rays[iCubeFace]));
    return color;
}";

const SOUND_MAIN: &str = "vec4 main() {
    int index = iSampleOffset + int(gl_FragCoord.y) * int(iResolution.x) + int(gl_FragCoord.x);
    return vec4(mainSound(index, float(index) / iSampleRate), 0.0, 1.0);
}";

impl ShadertoyEnvironment {
    /// Returns the source of `main`, or an error that names the missing function.
    pub(super) fn wrap_entry_function(&self, checker: &Checker) -> Result<String, String> {
        let default_entry = self.kind.get_entry_name();
        let entry = self.entry_name.as_deref().unwrap_or(default_entry);
        // A local variable of `main` must not shadow the entry function.
        let rename = |code: &str| {
            let is_shadowed = ["color", "st", "rays", "index"].contains(&entry);
            let code = if is_shadowed { rename_identifier(code, entry, &format!("{entry}_")) } else { code.to_owned() };
            code.replace(default_entry, entry)
        };
        let has_signature = |params: &[Type], result| {
            let Some(SymbolKind::Functions(overloads)) =
                checker.module.names.get(entry).and_then(|name| checker.lookup(name))
            else {
                return false;
            };
            overloads.iter().any(|&id| {
                let function = &checker.module[id];
                let types = function.params.iter().map(|&param| checker.module[param].ty);
                let outputs = function.params.iter().map(|&param| checker.module.get_direction(param) != Direction::In);
                let expected_outputs = params.iter().map(|&ty| ty == Type::VEC4);
                checker.functions[id.index()].has_body
                    && function.result == result
                    && types.eq(params.iter().copied())
                    && outputs.eq(expected_outputs)
            })
        };
        let has_image = || has_signature(&[Type::VEC4, Type::VEC2], Type::Void);
        let expected_signature = match self.kind {
            PassKind::Sound if has_signature(&[Type::INT, Type::FLOAT], Type::VEC2) => return Ok(rename(SOUND_MAIN)),
            PassKind::Sound if has_signature(&[Type::FLOAT], Type::VEC2) => {
                return Ok(rename(&SOUND_MAIN.replace("(index, ", "(")));
            }
            PassKind::Sound => "vec2 mainSound(int samp, float time)",
            PassKind::CubeA if has_signature(&[Type::VEC4, Type::VEC2, Type::VEC3, Type::VEC3], Type::Void) => {
                return Ok(rename(CUBE_MAIN));
            }
            PassKind::CubeA => {
                "void mainCubemap(out vec4 fragColor, in vec2 fragCoord, in vec3 rayOri, in vec3 rayDir)"
            }
            PassKind::Image if has_image() => {
                return Ok(rename(if self.has_assertions { IMAGE_MAIN_WITH_ASSERTIONS } else { IMAGE_MAIN }));
            }
            _ if has_image() => return Ok(rename(BUFFER_MAIN)),
            _ => "void mainImage(out vec4 fragColor, in vec2 fragCoord)",
        };
        Err(format!(
            "{} needs the entry point `{}`.",
            self.kind.name(),
            expected_signature.replace(default_entry, entry)
        ))
    }
}
