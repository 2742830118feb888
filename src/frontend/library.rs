//! Libraries of generic GLSL functions, which are compiled one at a time with type aliases for their generic types.

use super::diagnostics::DiagnosticSink;
use super::dialect::Dialect;
use super::parse::Parser;
use super::sema::{Checker, SymbolKind};
use crate::ir::{Module, Type};

/// GLSL text that starts with a comment. Each function starts a line, and ends that line or has its `}` in column 1.
#[derive(Clone, Copy)]
pub struct Library(pub &'static str);

#[derive(Clone, Copy)]
pub struct LibraryFunction {
    pub text: &'static str,
    pub result_type: &'static str,
    params: &'static str,
}

impl Library {
    /// Lists the rest of the library from the start of each function.
    fn list_suffixes(self) -> impl Iterator<Item = &'static str> {
        let lines = self.0.match_indices('\n').map(move |(offset, _)| &self.0[offset + 1..]);
        lines.filter(|text| text.starts_with(char::is_alphabetic))
    }

    pub fn list_names(self) -> impl Iterator<Item = &'static str> {
        self.list_suffixes().filter_map(|text| text.split([' ', '(']).nth(1))
    }

    pub fn list_overloads(self, name: &str) -> impl Iterator<Item = LibraryFunction> {
        self.list_suffixes().filter_map(move |text| {
            let (result_type, rest) = text.split_once(' ')?;
            let (params, _) = rest.strip_prefix(name)?.strip_prefix('(')?.split_once(')')?;
            let first_line = text.lines().next()?;
            let length = if first_line.ends_with('}') { first_line.len() } else { text.find("\n}")? + 2 };
            Some(LibraryFunction { text: &text[..length], result_type, params })
        })
    }
}

impl LibraryFunction {
    pub fn list_param_types(self) -> impl Iterator<Item = &'static str> {
        self.params.split(", ").filter_map(|param| param.trim_start_matches("out ").split(' ').next())
    }
}

/// Compiles the function `text` as the entry function of a new module. Returns `None` on a type error.
pub fn compile_function(text: &str, aliases: &[(&'static str, Type)]) -> Option<Module> {
    let checker =
        Checker::new(Module::with_capacity_for_source(text.len()), DiagnosticSink::new(&[]), Dialect::INTERNAL);
    let mut parser = Parser::new(checker, None, Default::default());
    let entry = parser
        .instantiate_library_function(text, aliases.iter().map(|&(name, ty)| (name, SymbolKind::Alias(ty, None))))?;
    let mut module = parser.check.module;
    module.entry = entry;
    module[entry].body.is_inline = !text.contains('\n');
    Some(module)
}
