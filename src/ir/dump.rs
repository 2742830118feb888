//! A text form of the IR, for debugging and for tests. It resembles GLSL, but shows the IR's own operations.
//!
//! Nested operators are always parenthesized. If two variables that a function can see have the same name, the later
//! one has a suffix such as `#2`.

use rustc_hash::FxHashMap;

use super::*;

const MAX_INDENT_DEPTH: usize = 64;

impl Module {
    /// Formats every item.
    pub fn dump(&self) -> String {
        self.dump_items(&self.items)
    }

    pub fn dump_items(&self, items: &[Item]) -> String {
        let mut dumper = Dumper::new(self);
        items.iter().for_each(|&item| dumper.write_item(item));
        dumper.text
    }

    pub fn dump_expr(&self, expr: ExprId) -> String {
        let mut dumper = Dumper::new(self);
        dumper.write_expr(expr);
        dumper.text
    }
}

#[derive(Default)]
struct Scope {
    name_counts: FxHashMap<Symbol, u32>,
    /// The one-based rank of each variable among those with its name.
    ordinals: FxHashMap<VarId, u32>,
}

struct Dumper<'m> {
    module: &'m Module,
    text: String,
    depth: usize,
    globals: Scope,
    /// `None` outside a function.
    locals: Option<Scope>,
}

impl<'m> Dumper<'m> {
    fn new(module: &'m Module) -> Self {
        Self { module, text: String::new(), depth: 0, globals: Scope::default(), locals: None }
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn start_line(&mut self) {
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT_DEPTH)));
    }

    fn write_item(&mut self, item: Item) {
        let module = self.module;
        match item {
            Item::Var(var) => {
                self.write_declaration(var, module[var].init);
                self.write(";\n");
            }
            Item::Struct(id) => {
                self.write(&format!("struct {} {{", &module[module[id].name]));
                for field in &module[id].fields {
                    self.write(&format!(" {} {};", module.format_glsl_type(field.ty), &module[field.name]));
                }
                self.write(" }\n");
            }
            Item::Function(id) => {
                let Function { name, params, result, body, .. } = &module[id];
                self.locals = Some(Scope::default());
                self.write(&format!("{} {}(", module.format_glsl_type(*result), &module[*name]));
                for (index, &param) in params.iter().enumerate() {
                    self.write(if index == 0 { "" } else { ", " });
                    self.write_declaration(param, None);
                }
                self.write(") ");
                self.write_block(body);
                self.write("\n");
                self.locals = None;
            }
            Item::Prototype(..) => {}
        }
    }

    fn write_declaration(&mut self, var: VarId, value: Option<ExprId>) {
        let Var { name, ty, storage, .. } = self.module[var];
        let outer_count = self.locals.as_ref().and(self.globals.name_counts.get(&name)).copied();
        let Scope { name_counts, ordinals } = self.locals.as_mut().unwrap_or(&mut self.globals);
        ordinals.entry(var).or_insert_with(|| {
            let count = name_counts.entry(name).or_insert(outer_count.unwrap_or(0));
            *count += 1;
            *count
        });
        self.write(match storage {
            Storage::Local | Storage::Global | Storage::Param(Direction::In) => "",
            Storage::Resource(ResourceSpace::Handle) => "",
            Storage::Param(Direction::Out) => "out ",
            Storage::Param(Direction::InOut) => "inout ",
            Storage::Const => "const ",
            Storage::Override => "override ",
            Storage::Shared => "shared ",
            Storage::Resource(ResourceSpace::Read) => "readonly buffer ",
            Storage::Resource(ResourceSpace::ReadWrite) => "buffer ",
            _ => "uniform ",
        });
        self.write(&self.module.format_glsl_type(ty));
        self.write(" ");
        self.write_variable_name(var);
        self.write_optional_expr(" = ", value);
    }

    fn write_variable_name(&mut self, var: VarId) {
        self.write(&self.module[self.module[var].name]);
        let ordinal = self.locals.iter().chain([&self.globals]).find_map(|scope| scope.ordinals.get(&var));
        if let Some(ordinal @ 2..) = ordinal {
            self.write(&format!("#{ordinal}"));
        }
    }

    fn write_block(&mut self, block: &Block) {
        if block.is_empty() {
            return self.write("{}");
        }
        self.write("{\n");
        self.depth += 1;
        block.stmts.iter().for_each(|stmt| self.write_statement_line(stmt));
        self.depth -= 1;
        self.start_line();
        self.write("}");
    }

    fn write_statement_line(&mut self, stmt: &Stmt) {
        self.start_line();
        self.write_statement(stmt);
        self.write(if stmt.has_blocks() { "\n" } else { ";\n" });
    }

    /// Writes the initializer or the update of a loop.
    fn write_header_block(&mut self, block: &Block) {
        match &block.stmts[..] {
            [] => {}
            [only] if !only.has_blocks() => self.write_statement(only),
            _ => self.write_block(block),
        }
    }

    fn write_statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(var, value) => self.write_declaration(*var, *value),
            StmtKind::Expr(expr) => self.write_expr(*expr),
            StmtKind::Block(block) => self.write_block(block),
            StmtKind::If(condition, then, otherwise) => {
                self.write_arguments("if ", &[*condition]);
                self.write(" ");
                self.write_block(then);
                if !otherwise.is_empty() {
                    self.write(" else ");
                    match &otherwise.stmts[..] {
                        [nested @ Stmt { kind: StmtKind::If(..), .. }] => self.write_statement(nested),
                        _ => self.write_block(otherwise),
                    }
                }
            }
            StmtKind::Loop(loop_stmt) => {
                self.write("for (");
                self.write_header_block(&loop_stmt.init);
                self.write(";");
                self.write_optional_expr(" ", loop_stmt.condition);
                self.write(if loop_stmt.update.is_empty() { ";" } else { "; " });
                self.write_header_block(&loop_stmt.update);
                self.write(") ");
                self.write_block(&loop_stmt.body);
                if let Some(condition) = loop_stmt.repeat_if {
                    self.write_arguments(" while ", &[condition]);
                }
            }
            StmtKind::Switch(selector, cases) => {
                self.write_arguments("switch ", &[*selector]);
                for Case { labels, body } in cases {
                    self.write("\n");
                    self.start_line();
                    for &label in labels {
                        self.write(if label.is_some() { "case" } else { "default" });
                        self.write_optional_expr(" ", label);
                        self.write(": ");
                    }
                    self.write_block(body);
                }
            }
            StmtKind::Return(value) => {
                self.write("return");
                self.write_optional_expr(" ", *value);
            }
            StmtKind::Break => self.write("break"),
            StmtKind::Continue => self.write("continue"),
            StmtKind::Discard => self.write("discard"),
        }
    }

    fn write_optional_expr(&mut self, prefix: &str, expr: Option<ExprId>) {
        if let Some(expr) = expr {
            self.write(prefix);
            self.write_expr(expr);
        }
    }

    fn write_arguments(&mut self, callee: &str, args: &[ExprId]) {
        self.text.extend([callee, "("]);
        for (index, &arg) in args.iter().enumerate() {
            self.write_optional_expr(if index == 0 { "" } else { ", " }, Some(arg));
        }
        self.write(")");
    }

    fn write_operand(&mut self, prefix: &str, expr: ExprId) {
        use ExprKind::{Assign, Binary, Step, Ternary, Unary};
        self.write(prefix);
        match self.module[expr].kind {
            Unary(..) | Binary(..) | Assign(..) | Step { .. } | Ternary(..) => self.write_arguments("", &[expr]),
            _ => self.write_expr(expr),
        }
    }

    fn write_expr(&mut self, expr: ExprId) {
        let module = self.module;
        match module[expr].kind {
            ExprKind::Literal(value, _) => self.write(&match value {
                Value::Bool(value) => value.to_string(),
                Value::Int(value) => value.to_string(),
                Value::Uint(value) => format!("{value}u"),
                Value::Float(value) => format!("{value:?}"),
                Value::Double(value) => format!("{value:?}lf"),
            }),
            ExprKind::Var(var) => self.write_variable_name(var),
            ExprKind::Unary(op, operand) => self.write_operand(op.symbol(), operand),
            ExprKind::Binary(op, left, right) => {
                self.write_operand("", left);
                self.write_operand(&format!(" {} ", op.symbol()), right);
            }
            ExprKind::Assign(op, target, value) => {
                self.write_expr(target);
                self.write_optional_expr(&format!(" {}= ", op.map_or("", BinaryOp::symbol)), Some(value));
            }
            ExprKind::Step { op, target, postfix: true } => {
                self.write_expr(target);
                self.write(&op.symbol().repeat(2));
            }
            ExprKind::Step { op, target, .. } => self.write_operand(&op.symbol().repeat(2), target),
            ExprKind::Ternary(condition, then, otherwise) => {
                self.write_operand("", condition);
                self.write_operand(" ? ", then);
                self.write_operand(" : ", otherwise);
            }
            ExprKind::Comma(first, second) => self.write_arguments("", &[first, second]),
            ExprKind::Swizzle(base, swizzle) => {
                self.write_operand("", base);
                self.text.extend(['.'].into_iter().chain(swizzle.letters()));
            }
            ExprKind::Field(base, index) => {
                self.write_operand("", base);
                // The validator also dumps modules in which the field does not exist.
                let field =
                    if let Type::Struct(id) = module[base].ty { module[id].fields.get(index as usize) } else { None };
                self.text.extend([".", field.map_or("?", |field| &module[field.name])]);
            }
            ExprKind::Index(base, index) => {
                self.write_operand("", base);
                self.write_optional_expr("[", Some(index));
                self.write("]");
            }
            ExprKind::Construct(args) => self.write_arguments(&module.format_glsl_type(module[expr].ty), &module[args]),
            ExprKind::Builtin(builtin, args) => self.write_arguments(builtin.info().name, &module[args]),
            ExprKind::Call(function, args) => self.write_arguments(&module[module[function].name], &module[args]),
        }
    }
}
