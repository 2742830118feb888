//! The SPIR-V writer needs naga, which is a large download, so it is a separate WebAssembly module.

use wasm_bindgen::prelude::*;

#[cfg(feature = "spirv-module")]
#[wasm_bindgen(js_name = writeSpirv)]
pub fn write_spirv(request: &[u8]) -> Result<Vec<u8>, JsError> {
    super::handle_request(request, crate::backend::spirv::write)
}

#[cfg(feature = "render")]
pub use caller::write;

#[cfg(feature = "render")]
mod caller {
    use std::cell::RefCell;

    use super::*;
    use crate::backend::spirv::Spirv;
    use crate::ir::Module;
    use crate::source::SourceDiagnostic;

    thread_local!(static WRITER: RefCell<Option<js_sys::Function>> = const { RefCell::new(None) });

    /// `initSpirv` calls this.
    #[wasm_bindgen(js_name = useSpirvWriter)]
    pub fn use_spirv_writer(writer: js_sys::Function) {
        WRITER.set(Some(writer));
    }

    pub fn write(module: &Module, with_listing: bool) -> Result<Spirv, SourceDiagnostic> {
        // The WebGL2 build already links naga.
        if crate::is_webgl_module() {
            return crate::backend::spirv::write(module, with_listing);
        }
        let not_loaded_message = "The SPIR-V writer is not loaded. Call `init` or `initSpirv` first.";
        crate::backend::late::send_request(WRITER.with_borrow(Clone::clone), not_loaded_message, (module, with_listing))
    }
}
