//! Fetches the files of channels whose `src` is an ordinary URL.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::project::Project;
use crate::render::{Error, host};

/// Maps each URL of the last loaded project to its `data:` URL, so that an edit does not fetch the file again.
#[derive(Default)]
pub struct RemoteMedia(RefCell<FxHashMap<String, String>>);

impl RemoteMedia {
    /// Replaces each remote `src` in `project` by a `data:` URL with the file's contents.
    pub async fn embed_files(&self, project: &mut Project) -> Result<(), Error> {
        let mut files = FxHashMap::default();
        for pass in &mut project.passes {
            let title = pass.title().to_owned();
            for (index, channel) in pass.channels.iter_mut().enumerate() {
                let media = channel.as_mut().and_then(|channel| channel.source.media_mut());
                let Some(media) = media.filter(|media| media.is_remote()) else { continue };
                let url = &media.src;
                let cached = files.get(url).or(self.0.borrow().get(url)).cloned();
                let data_url = match cached {
                    Some(data_url) => data_url,
                    None => host::fetch_as_data_url(url).await.map_err(|reason| {
                        Error(format!("iChannel{index} of {title}: cannot fetch `{url}`: {reason}."))
                    })?,
                };
                files.insert(std::mem::replace(&mut media.src, data_url.clone()), data_url);
            }
        }
        self.0.replace(files);
        Ok(())
    }
}
