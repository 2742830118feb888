//! Debug dumps of the varying analysis and the data-flow graph.

use std::fmt::Write;

use super::varying::Varying;
use crate::ir::analysis::uniformity::{Node, NodeKind};
use crate::ir::*;

fn format_typed_name(module: &Module, var: VarId) -> String {
    format!("{}: {}", &module[module[var].name], module.format_glsl_type(module[var].ty))
}

/// Returns the top-level variables, followed by the parameters and locals of each function.
fn collect_scopes(module: &Module) -> Vec<(Option<FunctionId>, Vec<VarId>)> {
    let is_top_level =
        |var: &VarId| !matches!(module[*var].storage, Storage::Local | Storage::Param(_) | Storage::Const);
    let mut scopes = vec![(None, (0..module.vars.len() as u32).map(VarId).filter(is_top_level).collect())];
    for function in module.collect_defined_functions() {
        let mut vars = module[function].params.clone();
        module[function].body.visit(&mut |stmt| {
            if let StmtKind::Declare(var, _) = stmt.kind {
                vars.push(var);
            }
        });
        vars.sort_unstable();
        vars.dedup();
        scopes.push((Some(function), vars));
    }
    scopes
}

pub fn format_varying(module: &Module, varying: &Varying) -> String {
    let mut text = String::new();
    for (function, vars) in collect_scopes(module) {
        _ = writeln!(text, "{}", function.map_or("(top level)", |function| &module[module[function].name]));
        for (title, varies) in [("per pixel", true), ("shared", false)] {
            let names =
                vars.iter().filter(|&&var| varying.is_var_varying(var) == varies).map(|&var| &module[module[var].name]);
            let names = Vec::from_iter(names).join(", ");
            if !names.is_empty() {
                _ = writeln!(text, "  {title}: {names}");
            }
        }
    }
    text
}

/// Formats the data-flow graph as Graphviz DOT. Varying nodes are filled.
pub fn format_flow_graph(module: &Module, varying: &Varying) -> String {
    let graph = &varying.uniformity.graph;
    let mut is_linked = vec![false; graph.node_count()];
    let edges = || graph.edges.iter().filter(|(from, to)| from != to);
    edges().for_each(|&(from, to)| [from, to].into_iter().for_each(|node| is_linked[node as usize] = true));
    let node = |node: Node, label: &str, shape: &str| {
        let style = if varying.uniformity.is_node_varying(node) { ", style=filled" } else { "" };
        is_linked[node as usize].then(|| format!("    n{node} [label=\"{label}\", shape={shape}{style}];\n"))
    };
    let mut control_nodes = vec![String::new(); module.functions.len()];
    for (index, &(kind, function)) in graph.nodes.iter().enumerate() {
        let label = match kind {
            NodeKind::Invocation => "invocation",
            NodeKind::Globals => "globals read",
            NodeKind::Returns => "early return",
            NodeKind::Calls => "call",
            NodeKind::Condition => "if",
            NodeKind::LoopExit => "loop",
            NodeKind::Definition => "value",
        };
        control_nodes[function.index()].extend(node((module.vars.len() + index) as Node, label, "diamond"));
    }
    let mut text = String::from("digraph flow {\n");
    for (function, vars) in collect_scopes(module) {
        let vars: String =
            vars.into_iter().filter_map(|var| node(var.0, &format_typed_name(module, var), "box")).collect();
        _ = match function.map(|id| (id.index(), &module[module[id].name])) {
            Some((id, name)) => {
                writeln!(text, "  subgraph cluster_{id} {{\n    label=\"{name}\";\n{vars}{}  }}", control_nodes[id])
            }
            None => write!(text, "{vars}"),
        };
    }
    edges().for_each(|(from, to)| _ = writeln!(text, "  n{from} -> n{to};"));
    text + "}\n"
}
