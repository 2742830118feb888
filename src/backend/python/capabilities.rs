//! The capabilities of each flavor.

use super::size_limits::check_size_limits;
use super::stage::is_written;
use crate::backend::capabilities::features::*;
use crate::backend::capabilities::{Capabilities, Limit};
use crate::ir::*;
use crate::options::PythonFlavour;
use crate::source::{SourceDiagnostic, Stage};

const NUMPY: Capabilities = Capabilities {
    name: "Python's numpy flavor",
    missing_features: &[&[SUBGROUP_OPERATIONS]],
    limits: &[&[Limit::Custom(check_size_limits)]],
};

const TORCH: Capabilities =
    Capabilities { name: "Python's torch flavor", missing_features: &[&[SUBGROUP_OPERATIONS, DOUBLES]], ..NUMPY };

/// A kernel runs 16 invocations at a time, not a whole workgroup.
const NUMBA: Capabilities = Capabilities {
    name: "Python's numba flavor",
    missing_features: &[&[SUBGROUP_OPERATIONS, DOUBLES, BARRIERS, SHARED_MEMORY]],
    ..NUMPY
};

const PLAIN: Capabilities = Capabilities {
    name: "Python's plain flavor",
    missing_features: &[&[SUBGROUP_OPERATIONS, DERIVATIVES_WITH_STORES]],
    ..NUMPY
};

/// The plain flavor computes a derivative by running the neighboring pixel, which would repeat its stores.
const DERIVATIVES_WITH_STORES: Feature = Feature {
    description: "a derivative in a shader that stores to a buffer or an image",
    find_use: |module| {
        (module.interface.has_stage(Stage::Fragment) && module.has_extended_resources()).then_some(())?;
        module.interface.resources.iter().find(|resource| is_written(module, resource.var))?;
        find_expr(module, |expr| matches!(module[expr].kind, ExprKind::Builtin(builtin, _) if builtin.is_derivative()))
    },
};

pub fn check_capabilities(module: &Module, flavor: PythonFlavour) -> Result<(), SourceDiagnostic> {
    let capabilities = match flavor {
        PythonFlavour::Numpy => &NUMPY,
        PythonFlavour::Torch => &TORCH,
        PythonFlavour::Numba => &NUMBA,
        PythonFlavour::Plain => &PLAIN,
    };
    if let Err(mut error) = capabilities.check_features(module) {
        if NUMPY.check_features(module).is_ok() {
            error.message += " The numpy flavor can run this shader.";
        }
        return Err(error);
    }
    capabilities.check_limits(module)
}
