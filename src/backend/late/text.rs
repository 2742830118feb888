//! Both sides of the call to the module that writes Metal and GLSL. Like the SPIR-V module, it is loaded on demand.

use wasm_bindgen::prelude::*;

#[cfg(feature = "text-module")]
#[wasm_bindgen(js_name = writeText)]
pub fn write_text(request: &[u8]) -> Result<Vec<u8>, JsError> {
    super::handle_request(request, crate::backend::naga_text::write)
}

#[cfg(feature = "render")]
pub use caller::write;

#[cfg(feature = "render")]
mod caller {
    use std::cell::RefCell;

    use super::*;
    use crate::ir::Module;
    use crate::options::Target;
    use crate::source::SourceDiagnostic;

    thread_local!(static WRITER: RefCell<Option<js_sys::Function>> = const { RefCell::new(None) });

    /// `initText` calls this.
    #[wasm_bindgen(js_name = useTextWriter)]
    pub fn use_text_writer(writer: js_sys::Function) {
        WRITER.set(Some(writer));
    }

    pub fn write(module: &Module, target: Target) -> Result<String, SourceDiagnostic> {
        // The WebGL2 build already links most of naga.
        if crate::is_webgl_module() {
            return crate::backend::naga_text::write(module, target);
        }
        crate::backend::late::send_request(
            WRITER.with_borrow(Clone::clone),
            "The Metal and GLSL writers are not loaded. Call `initText` first.",
            (module, target),
        )
    }
}
