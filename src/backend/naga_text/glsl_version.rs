//! Chooses the GLSL version for the features whose requirements naga does not check, or checks too leniently.

use naga::back::glsl::Version;
use naga::{Expression, ImageClass, MathFunction, Module, StorageAccess, StorageFormat, TypeInner};

use crate::backend::capabilities::features::DOUBLES;
use crate::ir::{self, BuiltinValue, InterfaceBinding};

/// Each version supports every feature of the versions before it.
const VERSIONS: [Version; 3] = [Version::new_gles(300), Version::new_gles(310), Version::Desktop(460)];
const ES_300: usize = 0;
const ES_310: usize = 1;
const DESKTOP: usize = 2;

/// Returns the versions to try, oldest first.
pub fn list_versions(ir_module: &ir::Module, module: &Module) -> &'static [Version] {
    // GLSL ES has these only as extensions, or not with the unsigned type that naga gives them.
    let is_desktop_only = |role| {
        use BuiltinValue::*;
        matches!(role, InterfaceBinding::Builtin(SampleIndex | SampleMask | PrimitiveIndex | ClipDistances))
    };
    let has_desktop_only_builtin = ir_module.interface.variables().any(|variable| is_desktop_only(variable.role));
    if has_desktop_only_builtin || (DOUBLES.find_use)(ir_module).is_some() {
        return &VERSIONS[DESKTOP..];
    }
    let functions = module.functions.iter().map(|(_, function)| function);
    let functions = functions.chain(module.entry_points.iter().map(|entry| &entry.function));
    let expressions = functions.flat_map(|function| function.expressions.iter());
    let type_versions = module.types.iter().map(|(_, ty)| get_type_version(&ty.inner));
    let expression_versions = expressions.map(|(_, expression)| get_expression_version(expression));
    &VERSIONS[type_versions.chain(expression_versions).max().unwrap_or(ES_300)..]
}

fn get_type_version(ty: &TypeInner) -> usize {
    use StorageFormat::*;
    let TypeInner::Image { class, .. } = *ty else { return ES_300 };
    match class {
        ImageClass::Storage { format: R32Float | R32Sint | R32Uint, .. } => ES_310,
        ImageClass::Storage { access, .. } if access.contains(StorageAccess::LOAD | StorageAccess::STORE) => DESKTOP,
        ImageClass::Storage {
            format:
                Rgba32Float | Rgba16Float | Rgba8Unorm | Rgba8Snorm | Rgba32Sint | Rgba16Sint | Rgba8Sint | Rgba32Uint
                | Rgba16Uint | Rgba8Uint,
            ..
        } => ES_310,
        ImageClass::Storage { .. } => DESKTOP,
        ImageClass::Sampled { multi: true, .. } | ImageClass::Depth { multi: true } => ES_310,
        _ => ES_300,
    }
}

fn get_expression_version(expression: &Expression) -> usize {
    use MathFunction::*;
    match *expression {
        Expression::ImageSample { gather: Some(_), .. } => ES_310,
        Expression::Math {
            fun:
                CountOneBits | ReverseBits | FirstLeadingBit | FirstTrailingBit | CountLeadingZeros | CountTrailingZeros
                | ExtractBits | InsertBits | Ldexp | Frexp,
            ..
        } => ES_310,
        _ => ES_300,
    }
}
