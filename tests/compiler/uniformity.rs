//! The uniformity analysis, through the barriers that WGSL accepts and rejects.

use shaderglot::{DiagnosticCode, Target, translate};

use crate::create_options;

const DECLARATIONS: &str = "#version 450
layout(local_size_x = 8) in;
layout(binding = 0) uniform Uniforms { uint u; };
layout(binding = 1) buffer Data { uint data[]; };
shared uint tile[8];
uint get_first(uint a, uint b) { return a; }
uint store_and_get_uniform(uint index) { tile[index] = 1u; return u; }
uint load_tile() { return tile[0]; }
uint branch_on(uint a) { if (a > 0u) return 1u; return 2u; }
void copy(uint from, out uint to) { to = from; }
bool wait() { barrier(); return true; }
";

fn is_accepted_by_wgsl(body: &str) -> bool {
    let source = format!("{DECLARATIONS}void main() {{ uint id = gl_LocalInvocationIndex, n = u; {body} }}");
    let translation = translate(&source, &create_options(&[Target::Wgsl]));
    assert!(translation.diagnostics.iter().all(|it| it.code == DiagnosticCode::UnsupportedByTarget), "{body}");
    translation.passes[0].wgsl.is_some()
}

#[test]
fn barriers_in_uniform_control_flow_are_accepted() {
    for body in [
        "if (id > 0u) data[id] = 1u; barrier();",
        "if (gl_WorkGroupID.x > n) return; barrier();",
        "barrier(); if (id > 0u) return; data[0] = 1u;",
        "n = id; n = u; if (n > 0u) barrier();",
        "if (n > 0u) barrier(); n += id; data[n] = 1u;",
        "if (u > 0u) n = id; else if (n > 0u) barrier();",
        "n = id; for (uint i = 0u; i < u; i++) { n = i; if (n > 0u) barrier(); }",
        "for (uint i = 0u; i < u; i++) { if (i > 3u) return; barrier(); } if (id > 0u) return;",
        "for (uint i = 0u; i < u; i++) { if (i == id) break; } barrier();",
        "switch (id) { case 0u: if (id > 1u) break; data[0] = 1u; break; default: break; } barrier();",
        "if (get_first(u, id) > 0u) barrier();",
        "data[0] = get_first(id, id); if (get_first(u, u) > 0u) barrier();",
        "if (store_and_get_uniform(id) > 0u) barrier();",
        "if (data.length() > 4) barrier();",
    ] {
        assert!(is_accepted_by_wgsl(body), "{body}");
    }
}

#[test]
fn barriers_in_non_uniform_control_flow_are_rejected() {
    for body in [
        "if (id > 0u) barrier();",
        "if (id > 0u) return; barrier();",
        "if (id > 0u) n = 1u; if (n > 0u) barrier();",
        "for (uint i = 0u; i < u; i++) { if (n > 0u) barrier(); n = id; }",
        "for (uint i = 0u; i < u; i++) { n = id; if (i > 2u) break; n = 0u; } if (n > 0u) barrier();",
        "for (uint i = 0u; i < u; i++) { barrier(); if (i == id) break; }",
        "for (uint i = 0u; i < u; i++) { if (i == id) continue; barrier(); }",
        "for (uint i = 0u; i < id; i++) { if (u > 0u) return; } barrier();",
        "switch (u) { case 0u: if (id > 1u) break; barrier(); break; default: break; }",
        "if (get_first(id, u) > 0u) barrier();",
        "if (load_tile() > 0u) barrier();",
        "if (branch_on(id) > 1u) barrier();",
        "copy(id, n); if (n > 0u) barrier();",
        "if (atomicAdd(data[0], 1u) > 0u) barrier();",
        "if (id > 0u && wait()) data[0] = 1u;",
    ] {
        assert!(!is_accepted_by_wgsl(body), "{body}");
    }
}
