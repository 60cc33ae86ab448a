//! Large data, which the page unpacks only to show it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

/// Higher levels take several times as long, for a few percent.
const COMPRESSION_LEVEL: u8 = 4;

/// JSON, deflated, in base 64.
#[derive(Serialize)]
pub(super) struct Packed(String);

impl Packed {
    pub fn of(value: &impl Serialize) -> Self {
        let json = serde_json::to_vec(value).expect("it has only strings and numbers");
        Self(BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, COMPRESSION_LEVEL)))
    }
}
