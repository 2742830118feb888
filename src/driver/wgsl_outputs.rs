//! Generates WGSL, and the targets that naga generates from the same IR.

use super::{PassOutput, Target, TranslationJob};
use crate::backend::capabilities::Capabilities;
#[cfg(all(feature = "render", target_arch = "wasm32"))]
use crate::backend::late::spirv::write as write_spirv;
#[cfg(all(feature = "render", target_arch = "wasm32"))]
use crate::backend::late::text::write as write_naga_text;
use crate::backend::naga_ir;
#[cfg(not(all(feature = "render", target_arch = "wasm32")))]
use crate::backend::naga_text::write as write_naga_text;
use crate::backend::spirv::Spirv;
#[cfg(not(all(feature = "render", target_arch = "wasm32")))]
use crate::backend::spirv::write as write_spirv;
use crate::backend::wgsl::{self, LoweredModule};
use crate::ir::Module;
use crate::source::SourceDiagnostic;
use crate::transform::WindowOrigin;

const TARGETS: [Target; 4] = [Target::Metal, Target::Glsl, Target::Spirv, Target::Wgsl];

fn get_capabilities(target: Target) -> &'static Capabilities {
    if target == Target::Wgsl { &wgsl::CAPABILITIES } else { naga_ir::get_capabilities(target) }
}

impl TranslationJob<'_> {
    pub(super) fn write_wgsl_targets(&mut self, tab: usize, module: Module, output: &mut PassOutput) {
        let mut targets = Vec::from_iter(TARGETS.into_iter().filter(|&target| self.is_target_requested(target)));
        targets.retain(|&target| {
            let checked = get_capabilities(target).check_features(&module);
            checked.map_err(|error| self.report_for_target(target, error, tab)).is_ok()
        });
        if targets.is_empty() {
            return;
        }
        let is_displayed = module.interface.frag_coord.is_some_and(|frag_coord| frag_coord.window_size.is_some());
        let lowered_for_opengl = (targets.contains(&Target::Glsl) && is_displayed)
            .then(|| wgsl::lower(module.clone(), WindowOrigin::BottomLeft));
        let lowered = wgsl::lower(module, WindowOrigin::Overridable);
        for &target in targets.iter().filter(|&&target| target != Target::Wgsl) {
            let written = match lowered_for_opengl.as_ref().filter(|_| target == Target::Glsl).unwrap_or(&lowered) {
                Ok(lowered) => self.write_naga_target(target, &lowered.import_naga_polyfills(target), output),
                Err(error) => {
                    let message = format!("{} The same limit applies to {}.", error.message, target.name());
                    Err(SourceDiagnostic { message, ..error.clone() })
                }
            };
            written.unwrap_or_else(|error| self.report_for_target(target, error, tab));
        }
        if targets.contains(&Target::Wgsl) {
            let written = lowered.and_then(|lowered| self.write_wgsl(tab, lowered, output));
            written.unwrap_or_else(|error| self.report_for_target(Target::Wgsl, error, tab));
        }
    }

    fn write_naga_target(
        &self,
        target: Target,
        module: &Module,

        output: &mut PassOutput,
    ) -> Result<(), SourceDiagnostic> {
        let module = &*naga_ir::drop_unused_large_constants(module);
        get_capabilities(target).check_limits(module)?;
        match target {
            Target::Metal => output.metal = Some(write_naga_text(module, target)?),
            Target::Glsl => output.glsl = Some(write_naga_text(module, target)?),
            _ => {
                let Spirv { binary, listing } = write_spirv(module, self.options.details)?;
                output.spirv = Some(binary);
                output.spirv_details = listing.as_ref().map(|listing| self.positions.create_details(listing));
                output.spirv_listing = listing.map(|listing| listing.text);
            }
        }
        Ok(())
    }

    fn write_wgsl(
        &mut self,
        tab: usize,
        lowered: LoweredModule,

        output: &mut PassOutput,
    ) -> Result<(), SourceDiagnostic> {
        wgsl::CAPABILITIES.check_limits(&lowered.module)?;
        if let Some(warning) = wgsl::check_safari_limits(&lowered.module, self.options.relaxed_limits)? {
            self.report_for_target(Target::Wgsl, warning, tab);
        }
        let printed = wgsl::print(lowered.import_wgsl_polyfills(), self.options.details);
        output.wgsl_details = self.options.details.then(|| self.positions.create_details(&printed));
        output.wgsl = Some(printed.text);
        Ok(())
    }
}
