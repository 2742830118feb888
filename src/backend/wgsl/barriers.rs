//! Adds the barrier that WGSL needs for storage textures.

use crate::ir::*;

/// `storageBarrier` orders only buffers, so a shader that reads back a storage texture also needs `textureBarrier`.
pub fn add_texture_barriers(module: &mut Module) {
    let is_read_and_written = |resource: &Resource| matches!(module[resource.var].ty, Type::Texture(texture) if texture.flags.contains(TextureFlags::READ | TextureFlags::WRITTEN));
    if !module.interface.resources.iter().any(is_read_and_written) {
        return;
    }
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                if let StmtKind::Expr(expr) = stmt.kind
                    && let ExprKind::Builtin(Builtin::BufferBarrier, _) = module[expr].kind
                {
                    let barrier = module.build_builtin_call(Builtin::TextureBarrier, &[], Type::Void, stmt.span);
                    block.stmts.push(Stmt::new(StmtKind::Expr(barrier), stmt.span));
                }
                block.stmts.push(stmt);
            }
        });
    });
}
