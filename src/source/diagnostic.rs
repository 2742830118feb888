//! Diagnostics and their stable codes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Span;

/// The kind of a diagnostic. It is serialized and displayed in kebab case, as in `type-mismatch`.
///
/// A code keeps its name and meaning between releases, and new codes may be added. The severity is independent of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DiagnosticCode {
    /// The input is not a valid shader, Shadertoy JSON, project file or link.
    InvalidInput,
    /// Part of the input is not used, such as an unknown field of a project file.
    IgnoredInput,
    /// An option has an invalid value, or requests a writer that is not loaded.
    InvalidOption,
    /// An option or a setting of a tab or channel has no effect.
    IgnoredSetting,
    /// A channel shows generated media, because its file is unavailable or nothing is bound to it.
    PlaceholderMedia,
    /// The source contains line numbers or HTML entities from the page that it was copied from.
    CopyArtifact,

    /// A preprocessor directive is unknown, malformed or unmatched.
    InvalidDirective,
    /// A macro definition, invocation or token paste is malformed.
    InvalidMacro,
    /// The source contains `#error` or `#warning`.
    UserDirective,
    /// The file of an `#include` is not in the project.
    IncludeNotFound,

    /// A character is not part of the language's character set.
    InvalidCharacter,
    /// A numeric literal is malformed or out of range.
    InvalidLiteral,
    /// A token is unexpected or missing.
    SyntaxError,

    /// A variable, function or type is used but not declared.
    UndeclaredIdentifier,
    /// A called function has a prototype but no body.
    UndefinedFunction,
    /// A name or macro is declared twice, or its declarations disagree.
    Redefinition,
    /// A declaration uses a name that the language reserves.
    ReservedIdentifier,
    /// A declaration is not allowed in its scope, or its initializer is missing or not allowed.
    InvalidDeclaration,
    /// A qualifier is repeated, out of order or not allowed on its declaration.
    InvalidQualifier,
    /// A layout qualifier, member offset or explicit ID is invalid.
    InvalidLayout,
    /// An array, struct, buffer or texture type is ill-formed.
    InvalidType,
    /// A value does not have the expected type, and does not convert to it.
    TypeMismatch,
    /// An operator or call cannot be applied to its operand.
    InvalidOperand,
    /// The arguments of a constructor, initializer list, template or atomic operation are invalid.
    InvalidArgument,
    /// No overload of a function or method accepts the arguments.
    NoMatchingOverload,
    /// A type has no such field, swizzle or method.
    UnknownMember,
    /// A constant index is out of bounds.
    IndexOutOfBounds,
    /// An expression must be a constant, or a constant within a range.
    ConstantRequired,
    /// The target of a write is read-only or not an lvalue.
    NotAssignable,
    /// A jump or `switch` label is misplaced or duplicated, or a `return` is missing.
    InvalidControlFlow,
    /// A function calls itself, directly or indirectly.
    Recursion,
    /// The result depends on the HLSL version, which the source does not identify.
    AmbiguousVersion,
    /// A specialization constant determines a size, so it keeps its default value.
    FixedSpecializationConstant,

    /// The entry point was not found.
    MissingEntryPoint,
    /// An operation is not available in the entry point's stage.
    WrongStage,
    /// A stage input or output has an invalid type, qualifier, location or semantic.
    InvalidInterface,
    /// The declarations of two linked stages disagree.
    InterfaceMismatch,
    /// A state or annotation of a ReShade FX object or pass is invalid or has no effect.
    InvalidEffectState,

    /// The source uses a feature that is not translated to any target.
    UnsupportedFeature,
    /// The diagnostic's target cannot express a feature of the source.
    UnsupportedByTarget,
    /// The input exceeds one of Shaderglot's size limits.
    LimitExceeded,
    /// The shader exceeds a limit of a target language, compiler or API.
    TargetLimitExceeded,
    /// Some implementations of the target reject the output.
    NonPortable,
    /// Shaderglot has a bug. The source may be valid.
    InternalError,
}

impl fmt::Display for DiagnosticCode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// An error or warning whose span has not yet been resolved to a line and column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceDiagnostic {
    pub code: DiagnosticCode,
    pub span: Span,
    pub message: String,
    pub is_error: bool,
    /// The offset at which a missing token belongs.
    pub insertion_offset: Option<u32>,
}

impl SourceDiagnostic {
    pub fn error(code: DiagnosticCode, span: Span, message: impl Into<String>) -> Self {
        Self { code, span, message: message.into(), is_error: true, insertion_offset: None }
    }

    pub fn warning(code: DiagnosticCode, span: Span, message: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(code, span, message) }
    }
}
