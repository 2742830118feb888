//! The limits on the size of a whole project.

use crate::source::limits::{SOURCE_BYTES, TABS};

/// Returns the error message if `project` exceeds a limit or has no pass to draw.
pub fn check_size(project: &crate::project::Project) -> Result<(), String> {
    let bytes: usize = project.passes.iter().map(|pass| pass.code.len()).sum();
    match project.passes.len() {
        _ if bytes > SOURCE_BYTES => Err(format!("The code is larger than the limit of {} MB.", SOURCE_BYTES >> 20)),
        tabs if tabs > TABS => Err(format!("The shader has more than {TABS} tabs.")),
        _ if project
            .collect_include_closures()
            .concat()
            .into_iter()
            .map(|tab| project.passes[tab].code.len())
            .sum::<usize>()
            > 4 * SOURCE_BYTES =>
        {
            Err(format!(
                "With each header counted for every file that includes it, the code is over {} MB.",
                SOURCE_BYTES >> 18
            ))
        }
        _ if project.passes.iter().all(|pass| pass.kind == crate::project::PassKind::Common) => {
            Err("The shader has no pass to draw. Add an Image tab.".into())
        }
        _ => Ok(()),
    }
}
