//! A link's fragment: `v1.`, then the snapshot's JSON as a zlib stream in URL-safe Base64.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::Serialize;

use super::{ShareError, Snapshot, VERSION};

/// The maximum size of a link's decompressed JSON, in bytes. The largest public shader has 860 KB.
pub const MAX_UNPACKED: usize = 2 << 20;

/// The maximum length of a `data:` URL embedded in a link, in bytes.
pub const MAX_LINK_MEDIA: usize = 16 << 10;

/// Chromium rejects longer URLs.
const MAX_FRAGMENT_LENGTH: usize = 2_000_000;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// The URL fragment, without the `#`.
    pub fragment: String,
    /// The names of uploaded media that were omitted because of their size.
    pub left_out: Vec<String>,
}

impl Snapshot {
    pub fn into_link(mut self) -> Result<Link, ShareError> {
        self.omit_large_media();
        let json = self.to_json();
        if json.len() > MAX_UNPACKED {
            return Err(ShareError::TooLarge);
        }
        let fragment = format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json.as_bytes(), 9)));
        if fragment.len() > MAX_FRAGMENT_LENGTH {
            return Err(ShareError::TooLarge);
        }
        Ok(Link { fragment, left_out: self.left_out })
    }

    /// Parses `link`, which is a whole URL or only its fragment.
    pub fn from_link(link: &str) -> Result<Self, ShareError> {
        let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment).trim();
        let rest = fragment.strip_prefix('v').ok_or(ShareError::NotALink)?;
        let (version, payload) = rest.split_once('.').unwrap_or((rest, ""));
        if version.parse::<u32>().map_err(|_| ShareError::NotALink)? > VERSION {
            return Err(ShareError::NewerVersion);
        }
        // A link copied from the end of a sentence may include trailing punctuation.
        let payload = payload.trim_end_matches(['.', ',', ';', '!', '?', ')', ']']);
        let json = String::from_utf8(decode_payload(payload)?).map_err(|_| ShareError::Damaged)?;
        Self::from_json(&json)
    }

    fn omit_large_media(&mut self) {
        for pass in &mut self.project.passes {
            let title = pass.title().to_owned();
            for (index, channel) in pass.channels.iter_mut().enumerate() {
                let Some(media) = channel.as_mut().and_then(|channel| channel.source.media_mut()) else { continue };
                if media.src.len() > MAX_LINK_MEDIA {
                    let location = format!("iChannel{index} of {title}");
                    self.left_out.push(if media.id.is_empty() {
                        location
                    } else {
                        format!("{} ({location})", media.id)
                    });
                    media.src.clear();
                }
            }
        }
    }
}

pub fn is_link(text: &str) -> bool {
    let text = text.trim();
    text.starts_with("http") && text.contains("#v") && !text.contains(char::is_whitespace)
}

fn decode_payload(payload: &str) -> Result<Vec<u8>, ShareError> {
    let compressed = URL_SAFE_NO_PAD.decode(payload).map_err(|error| match error {
        base64::DecodeError::InvalidLength(..) | base64::DecodeError::InvalidLastSymbol { .. } => ShareError::CutOff,
        _ => ShareError::Damaged,
    })?;
    decompress_to_vec_zlib_with_limit(&compressed, MAX_UNPACKED).map_err(|error| match error.status {
        TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => ShareError::CutOff,
        TINFLStatus::HasMoreOutput => ShareError::TooLarge,
        _ => ShareError::Damaged,
    })
}
