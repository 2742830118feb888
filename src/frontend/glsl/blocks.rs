//! GLSL's interface blocks.

use super::varyings::record_varying;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::parse::{InterfaceBlock, Parser, QualifierFlags, Qualifiers, TypeSpecifier};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::DiagnosticCode;

/// Parses `Name { … } instance;`.
pub fn parse_interface_block(parser: &mut Parser, qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<()> {
    let ((name, location), is_strict) = (parser.parse_name()?, parser.check.dialect.is_strict());
    if is_strict && (qualifiers.is_varying() || parser.declared.blocks.values().any(|other| other.name == name)) {
        let message = "A uniform block needs a unique name, and cannot be `flat` or `invariant`.";
        parser.check.report.error(DiagnosticCode::InvalidDeclaration, location, message);
    }
    let is_buffer = qualifiers.has(QualifierFlags::BUFFER);
    let storage = match qualifiers.direction {
        Some(_) if !is_strict => Storage::Global,
        _ if qualifiers.has(QualifierFlags::PUSH_CONSTANT) => Storage::Resource(ResourceSpace::Push),
        _ if qualifiers.has(QualifierFlags::UNIFORM) => Storage::Resource(ResourceSpace::Uniform),
        _ if is_buffer && qualifiers.has(QualifierFlags::READ_ONLY) => Storage::Resource(ResourceSpace::Read),
        _ if is_buffer => Storage::Resource(ResourceSpace::ReadWrite),
        _ => {
            let message = "Only a `uniform` can be a block. To declare a type, write `struct`.";
            return Err(parser.check.report.error(DiagnosticCode::InvalidDeclaration, location, message));
        }
    };
    let members = parser.parse_block_members(&qualifiers, start)?;
    if &parser.check.module[name] == "gl_PerVertex" {
        return parser.expect(b';');
    }
    let ty = parser.add_struct(name, members.clone(), start);
    let defaults = if is_buffer { parser.declared.buffer_defaults } else { parser.declared.uniform_defaults };
    let (qualifiers, written) = (qualifiers.inherit_from(&defaults), TypeSpecifier::new(ty));
    let mut block = InterfaceBlock { name, instance: None, location, written, storage, qualifiers };
    if !parser.cursor.peek().is_punctuator(b';') {
        let (instance, location) = parser.parse_declared_name()?;
        block = InterfaceBlock {
            instance: Some(instance),
            location,
            written: parser.parse_array_suffix(written)?,
            ..block
        };
    }
    let allows_array = matches!(storage, Storage::Global | Storage::Resource(ResourceSpace::Uniform));
    if block.written.is_unsized || (block.written.ty != ty && !allows_array) {
        let message = "WebGPU cannot bind an array of buffers.";
        return Err(parser.check.report.error(DiagnosticCode::UnsupportedFeature, block.location, message));
    }
    parser.expect(b';')?;
    let var = parser.declare_block(&block, &members.fields);
    record_varying(parser, var, &qualifiers, block.location);
    Ok(())
}
