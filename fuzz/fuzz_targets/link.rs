//! Any link is parsed or rejected. The bytes are used as the link, and as its payload with a valid checksum.
#![no_main]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use shaderglot::share::Snapshot;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Snapshot::from_link(&String::from_utf8_lossy(bytes));
    let packed = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 0));
    if let Ok(link) = Snapshot::from_link(&format!("#v1.{packed}")).and_then(Snapshot::into_link) {
        Snapshot::from_link(&link.fragment).expect("a generated link must parse");
    }
});
