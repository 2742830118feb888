//! Maps the tabs of a project into one offset space.

use super::Project;
use crate::source::Tab;

/// The tabs of a project, in its order. Headers and Common tabs get the lowest offsets, because they are read first.
pub struct Sources<'a> {
    pub tabs: Vec<Tab<'a>>,
}

impl<'a> Sources<'a> {
    pub fn new(project: &'a Project) -> Self {
        let mut tabs: Vec<_> = project.passes.iter().map(|pass| Tab { text: &pass.code, base: 0 }).collect();
        let mut order: Vec<_> = (0..tabs.len()).collect();
        let headers = project.collect_headers();
        order.sort_by_key(|&tab| {
            let header_index = headers.iter().position(|&header| header == tab).unwrap_or(usize::MAX);
            (header_index, project.passes[tab].kind != crate::project::PassKind::Common)
        });
        let mut next_offset = 1;
        for tab in order {
            tabs[tab].base = next_offset;
            next_offset = tabs[tab].span().end + 1;
        }
        Self { tabs }
    }

    /// Returns the index of the tab that contains `offset`.
    pub fn find_tab(&self, offset: u32) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.span().contains(offset))
    }
}
