//! The global variables and interface blocks that a shader shares with its host and the other stages.

use super::Parser;
use super::qualifiers::{QualifierFlags, Qualifiers};
use super::types::{Fields, TypeSpecifier};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::BufferKind;
use crate::frontend::link::{BlockName, QualifierOwner};
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// A GLSL interface block or an HLSL constant buffer.
pub struct InterfaceBlock {
    pub name: Symbol,
    /// Without an instance name, the members are in the global scope.
    pub instance: Option<Symbol>,
    pub location: SourceLocation,
    pub written: TypeSpecifier,
    pub storage: Storage,
    pub qualifiers: Qualifiers,
}

impl Parser<'_> {
    /// Returns the storage class of a variable. Until linking, a default-block uniform is `Uniform`, and a stage
    /// input or output is `Global`.
    pub fn resolve_storage(&self, qualifiers: &Qualifiers, written: TypeSpecifier, has_initializer: bool) -> Storage {
        let (rules, is_top_level) = (self.check.dialect.rules(), self.check.is_at_top_level());
        let is_constant_value =
            has_initializer && (qualifiers.has(QualifierFlags::STATIC) || !rules.const_globals_are_uniform);
        let is_const_uniform = qualifiers.has(QualifierFlags::UNIFORM)
            || (rules.globals_are_uniform && is_top_level && !is_constant_value);
        match written.buffer {
            _ if qualifiers.constant_id.is_some() && written.ty.is_scalar() && is_top_level => Storage::Override,
            _ if qualifiers.has(QualifierFlags::CONST) && !is_const_uniform => Storage::Const,
            _ if !is_top_level => Storage::Local,
            _ if qualifiers.has(QualifierFlags::SHARED) => Storage::Shared,
            _ if qualifiers.has(QualifierFlags::PUSH_CONSTANT) && matches!(written.ty, Type::Struct(_)) => {
                Storage::Resource(ResourceSpace::Push)
            }
            Some(BufferKind::Constant) => Storage::Resource(ResourceSpace::Uniform),
            Some(BufferKind::Elements { is_writable } | BufferKind::Bytes { is_writable }) => {
                Storage::Resource(if is_writable { ResourceSpace::ReadWrite } else { ResourceSpace::Read })
            }
            None if qualifiers.has(QualifierFlags::STATIC)
                || !(rules.globals_are_uniform || qualifiers.has(QualifierFlags::UNIFORM)) =>
            {
                Storage::Global
            }
            None if self.check.contains_handles(written.ty) => Storage::Resource(ResourceSpace::Handle),
            None => Storage::Uniform,
        }
    }

    /// Records the metadata of the newly declared `var` that linking needs.
    pub fn record_variable(
        &mut self,
        var: VarId,
        qualifiers: Qualifiers,
        written: TypeSpecifier,
        location: SourceLocation,
    ) {
        self.apply_image_format(var, qualifiers.format, location);
        if let Some(BufferKind::Bytes { .. }) = written.buffer {
            self.declared.byte_buffers.insert(var);
        }
        if self.check.is_at_top_level() || matches!(self.check.module[var].storage, Storage::Param(_)) {
            self.declared.qualifiers.insert(QualifierOwner::Var(var), qualifiers.with_majorness_of(written));
        }
    }

    /// Stores `format` in the type of `var`, which is an image or an array of images.
    fn apply_image_format(&mut self, var: VarId, format: Option<TexelFormat>, location: SourceLocation) {
        fn with_innermost(module: &mut Module, ty: Type, innermost: Type) -> Type {
            let Type::Array(array) = ty else { return innermost };
            let element = with_innermost(module, module[array].element, innermost);
            module.intern_array_type(element, module[array].length)
        }
        let module = &mut self.check.module;
        let (Type::Texture(image), Some(declared_format)) = (module.get_base_type(module[var].ty), format) else {
            return;
        };
        if declared_format.scalar() != image.scalar || !image.has_any_flag(TextureFlags::STORAGE) {
            self.check.report.error(
                DiagnosticCode::InvalidLayout,
                location,
                format!("A `{}` cannot have the format `{}`.", image.name(), declared_format.name()),
            );
        }
        module[var].ty = with_innermost(module, module[var].ty, Type::Texture(Texture { format, ..image }));
    }

    /// Parses the `{…}` of the interface block that has `qualifiers`.
    pub fn parse_block_members(&mut self, qualifiers: &Qualifiers, start: SourceLocation) -> ParseResult<Fields> {
        if !self.check.is_at_top_level() {
            let message = "An interface block must be declared at global scope.";
            return Err(self.check.report.error(DiagnosticCode::InvalidDeclaration, start, message));
        }
        let mut members = self.parse_fields(Some(qualifiers))?;
        if let Some(field) = members.fields.iter().find(|field| self.check.contains_handles(field.ty)) {
            let message = "A block cannot contain a texture or sampler. Declare it outside the block.";
            return Err(self.check.report.error(DiagnosticCode::InvalidDeclaration, field.span, message));
        }
        members
            .qualifiers
            .iter_mut()
            .for_each(|member| member.field.align = member.field.align.or(qualifiers.field.align));
        Ok(members)
    }

    /// Declares the variable of `block`, whose last token has been consumed.
    pub fn declare_block(&mut self, block: &InterfaceBlock, fields: &[Field]) -> VarId {
        let InterfaceBlock { name, instance, location, written, storage, qualifiers } = *block;
        let (span, module) = (self.cursor.span_from(location.site), &mut self.check.module);
        let var_name = instance.unwrap_or_else(|| module.intern_symbol(&derive_instance_name(&module[name])));
        let var = module.add_var(
            var_name,
            written.ty,
            storage,
            Span { start: span.end - u32::from(!span.is_none()), ..span },
        );
        match instance {
            None => self.bind_fields(var, fields),
            Some(instance) => self.check.bind(instance, SymbolKind::Var(var), location),
        }
        self.add_item(Item::Var(var));
        self.declared.blocks.insert(var, BlockName { name, is_anonymous: instance.is_none() });
        self.record_variable(var, qualifiers, written, location);
        var
    }

    /// Binds each of `fields` of the struct variable `var` as an unqualified name.
    pub fn bind_fields(&mut self, var: VarId, fields: &[Field]) {
        for (index, field) in (0..).zip(fields) {
            let base = self.check.module.build_var_ref(var, Span::NONE);
            let member = if self.check.type_of(base) == Type::Error {
                base
            } else {
                self.check.module.build_access(base, index)
            };
            self.check.bind(field.name, SymbolKind::Expr(member), field.span.into());
        }
    }
}

/// Derives the instance name of an anonymous block: `scene` for `Scene`.
fn derive_instance_name(block: &str) -> String {
    let uppercase_count = block.bytes().take_while(u8::is_ascii_uppercase).count();
    let prefix_length = if uppercase_count > 1 && block[uppercase_count..].starts_with(char::is_lowercase) {
        uppercase_count - 1
    } else {
        uppercase_count
    };
    match prefix_length {
        0 => format!("{}_data", block.trim_end_matches('_')),
        _ => block[..prefix_length].to_lowercase() + &block[prefix_length..],
    }
}
