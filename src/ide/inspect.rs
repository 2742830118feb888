//! Hover and completion. Both also work on code with errors.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::driver::PositionMapper;
use crate::frontend::{self, Dialect};
use crate::ir::*;
use crate::project::Project;
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Description {
    pub from: u32,
    pub to: u32,
    /// A declaration in the syntax of the source language.
    pub text: String,
    /// For a built-in function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spellings: Option<Spellings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Spellings {
    pub wgsl: String,
    pub hlsl: String,
    pub python: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Completion {
    pub label: String,
    /// `variable`, `constant`, `function` or `type`.
    pub kind: String,
    pub detail: String,
}

/// A module whose types are formatted in the source language.
struct InspectedModule {
    module: Module,
    dialect: Dialect,
}

impl Deref for InspectedModule {
    type Target = Module;
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl InspectedModule {
    fn format_source_type(&self, ty: Type) -> String {
        self.dialect.format_type(&self.module, ty)
    }
}

fn analyze_tab(project: &Project, positions: &PositionMapper, tab: usize) -> Option<InspectedModule> {
    crate::project::size_limits::check_size(project).ok()?;
    let (module, dialect) =
        frontend::inspect(project, &positions.sources, *crate::project::find_dependent_passes(project, tab).first()?);
    Some(InspectedModule { module, dialect })
}

/// Describes the name at a UTF-16 offset in a tab.
pub fn describe(project: &Project, tab: usize, offset: u32) -> Option<Description> {
    let positions = PositionMapper::new(project);
    let (byte_offset, source) = (positions.get_byte_offset(tab, offset)?, positions.sources.tabs[tab]);
    let (before, after) = source.text.split_at_checked((byte_offset - source.base) as usize)?;
    let is_identifier_char = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let (start, end) = (
        before.trim_end_matches(is_identifier_char).len(),
        source.text.len() - after.trim_start_matches(is_identifier_char).len(),
    );
    let (identifier, span) =
        (&source.text[start..end], Span { start: source.base + start as u32, end: source.base + end as u32 });
    if identifier.is_empty() {
        return None;
    }
    let module = analyze_tab(project, &positions, tab)?;
    let (text, spellings) = describe_use(&module, identifier, span)
        .or_else(|| Some((describe_declaration(&module, identifier, span)?, None)))?;
    let [_, from, to] = positions.get_utf16_range(span)?;
    Some(Description { from, to, text, spellings })
}

fn describe_use(module: &InspectedModule, identifier: &str, span: Span) -> Option<(String, Option<Spellings>)> {
    let format_call = |expr: &Expr| {
        let mut types = Vec::new();
        module.for_each_operand(expr.kind, |operand| types.push(module.format_source_type(module[operand].ty)));
        format!("{} {identifier}({})", module.format_source_type(expr.ty), types.join(", "))
    };
    let format_intrinsic = |intrinsic: TargetIntrinsic| match intrinsic {
        TargetIntrinsic::Native(name) => name.to_owned(),
        TargetIntrinsic::Polyfill(name, _) => format!("{name} (polyfill)"),
    };
    module.exprs.iter().filter(|expr| expr.ty != Type::Error).find_map(|expr| match expr.kind {
        ExprKind::Var(var) if expr.span == span && &module[module[var].name] == identifier => {
            Some((format_variable(module, var), None))
        }
        ExprKind::Swizzle(..) | ExprKind::Field(..) if expr.span.end == span.end && expr.span.start < span.start => {
            Some((format!("{} {identifier}", module.format_source_type(expr.ty)), None))
        }
        _ if expr.span.start != span.start => None,
        ExprKind::Call(function, _) if &module[module[function].name] == identifier => {
            Some((format_signature(module, function), None))
        }
        ExprKind::Builtin(builtin, _)
            if frontend::list_builtin_functions(module.dialect).contains(&identifier)
                && builtin != Builtin::Project =>
        {
            let BuiltinInfo { name, wgsl, hlsl, .. } = *builtin.info();
            Some((
                format_call(expr),
                Some(Spellings { wgsl: format_intrinsic(wgsl), hlsl: format_intrinsic(hlsl), python: name.into() }),
            ))
        }
        ExprKind::Binary(op, ..) if frontend::list_builtin_functions(module.dialect).contains(&identifier) => {
            let [wgsl, hlsl, python] = [(); 3].map(|()| format!("a {} b", op.symbol()));
            Some((format_call(expr), Some(Spellings { wgsl, hlsl, python })))
        }
        _ => None,
    })
}

fn describe_declaration(module: &InspectedModule, identifier: &str, span: Span) -> Option<String> {
    let name = module.names.get(identifier)?;
    let declares =
        |declared_name: Symbol, declaration_span: Span| declared_name == name && declaration_span.contains(span.start);
    let var = module.vars.iter().position(|var| declares(var.name, var.span) && var.ty != Type::Error);
    let function = module.functions.iter().position(|function| declares(function.name, function.span));
    let field = module.structs.iter().flat_map(|it| &it.fields).find(|field| declares(field.name, field.span));
    let fields = |it: &Struct| {
        it.fields
            .iter()
            .map(|field| format!(" {} {};", module.format_source_type(field.ty), &module[field.name]))
            .collect::<String>()
    };
    var.map(|index| format_variable(module, VarId(index as u32)))
        .or_else(|| function.map(|index| format_signature(module, FunctionId(index as u32))))
        .or_else(|| field.map(|field| format!("{} {identifier}", module.format_source_type(field.ty))))
        .or_else(|| {
            module
                .structs
                .iter()
                .find(|it| it.name == name)
                .map(|it| format!("struct {identifier} {{{} }}", fields(it)))
        })
}

fn format_variable(module: &InspectedModule, var: VarId) -> String {
    let Var { name, ty, storage, ref value, .. } = module[var];
    let qualifier = match storage {
        Storage::Const => "const ",
        Storage::Param(Direction::Out) => "out ",
        Storage::Param(Direction::InOut) => "inout ",
        Storage::Input => "in ",
        Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite) => "buffer ",
        Storage::Uniform | Storage::Resource(_) => "uniform ",
        Storage::Shared => "shared ",
        _ => "",
    };
    let value = match value.as_deref() {
        Some([Value::Float(number)]) => format!(" = {number:?}"),
        Some([Value::Bool(boolean)]) => format!(" = {boolean}"),
        Some([number]) => format!(" = {}", number.as_i64()),
        _ => String::new(),
    };
    format!("{qualifier}{} {}{value}", module.format_source_type(ty), &module[name])
}

fn format_signature(module: &InspectedModule, id: FunctionId) -> String {
    let params: Vec<_> = module[id].params.iter().map(|&param| format_variable(module, param)).collect();
    format!("{} {}({})", module.format_source_type(module[id].result), &module[module[id].name], params.join(", "))
}

/// Returns the names in scope at the UTF-16 `offset` in `tab`: user declarations, nearest first, then built-ins.
pub fn completions(project: &Project, tab: usize, offset: u32) -> Vec<Completion> {
    let positions = PositionMapper::new(project);
    let mut items = Vec::new();
    let mut add_completion = |label: &str, kind: &str, detail: String| {
        items.push(Completion { label: label.into(), kind: kind.into(), detail })
    };
    let module = analyze_tab(project, &positions, tab);
    let dialect = module.as_ref().map_or(Dialect::SHADERTOY, |module| module.dialect);
    if let (Some(byte_offset), Some(module)) = (positions.get_byte_offset(tab, offset), module) {
        let is_before = |span: Span| !span.is_none() && span.end <= byte_offset;
        for var in
            collect_visible_vars(&module, byte_offset).into_iter().rev().filter(|&var| is_before(module[var].span))
        {
            let kind = if module[var].storage == Storage::Const { "constant" } else { "variable" };
            add_completion(&module[module[var].name], kind, module.format_source_type(module[var].ty));
        }
        for (index, function) in module.functions.iter().enumerate().filter(|(_, function)| is_before(function.span)) {
            add_completion(&module[function.name], "function", format_signature(&module, FunctionId(index as u32)));
        }
        module
            .structs
            .iter()
            .filter(|it| is_before(it.span))
            .for_each(|it| add_completion(&module[it.name], "type", "struct".into()));
    }
    let origin = dialect.find_host().map_or("built-in", |host| host.name);
    frontend::list_builtin_variables(dialect)
        .into_iter()
        .for_each(|name| add_completion(name, "variable", origin.into()));
    frontend::list_builtin_functions(dialect)
        .into_iter()
        .for_each(|name| add_completion(name, "function", "built-in".into()));
    frontend::list_builtin_types(dialect).into_iter().for_each(|name| add_completion(name, "type", String::new()));
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|completion| seen.insert(completion.label.clone()));
    items
}

fn collect_visible_vars(module: &InspectedModule, offset: u32) -> Vec<VarId> {
    let is_top_level = |var: &VarId| {
        module[*var].init.is_some()
            || matches!(
                module[*var].storage,
                Storage::Global | Storage::Uniform | Storage::Resource(_) | Storage::Shared
            )
    };
    let mut vars: Vec<_> = (0..module.vars.len() as u32).map(VarId).filter(is_top_level).collect();
    for function in module.functions.iter().filter(|function| function.span.contains(offset)) {
        vars.extend(&function.params);
        let mut pending_blocks = vec![&function.body];
        while let Some(block) = pending_blocks.pop() {
            for stmt in &block.stmts {
                match &stmt.kind {
                    StmtKind::Declare(var, _) => vars.push(*var),
                    StmtKind::Loop(loop_stmt) if stmt.span.contains(offset) => {
                        pending_blocks.extend([&loop_stmt.body, &loop_stmt.init])
                    }
                    _ => pending_blocks.extend(stmt.blocks().into_iter().filter(|inner| inner.span.contains(offset))),
                }
            }
        }
    }
    vars
}
