//! Options for the Python output and its optional extra outputs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum PythonFlavour {
    /// Vectorized over arrays of pixels. Depends only on NumPy.
    #[default]
    Numpy,
    /// Compiled SIMD kernels on every core.
    Numba,
    /// Tensors of pixels, differentiable.
    Torch,
    /// One pixel at a time.
    Plain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, rename_all = "camelCase")]
pub struct PythonOptions {
    /// Imports `shaderglot_runtime` instead of embedding it. Save `runtime` under that name next to the program.
    pub separate_runtime: bool,
    /// Folds arithmetic on literals, where the result is no longer than the expression.
    pub fold_constants: bool,
    /// Fully unrolls loops with a constant iteration count.
    pub unroll: bool,
    /// The number of iterations to peel from every other loop. The loop follows them, for pixels that need more.
    pub unroll_bound: u32,
    /// Requests an IR dump after this transform: `merge`, `hoist`, `jumps`, `unroll`, `fold`, `masks` or `names`.
    pub tree_after: Option<String>,
    /// Requests the data-flow graph.
    pub graph: bool,
    /// Requests a report of which variables vary per pixel.
    pub varying: bool,
}

impl Default for PythonOptions {
    fn default() -> Self {
        Self {
            separate_runtime: false,
            fold_constants: true,
            unroll: false,
            unroll_bound: 0,
            tree_after: None,
            graph: false,
            varying: false,
        }
    }
}

/// The extra outputs that [`PythonOptions`] requested.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PythonExtras {
    /// The text of `shaderglot_runtime.py`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    /// In Graphviz's DOT language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub varying: Option<String>,
}
