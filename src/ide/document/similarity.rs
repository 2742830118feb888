//! Distinguishes an edited copy of a source text from an unrelated text, by their shared token n-grams.

use rustc_hash::FxHashSet;

const NGRAM_LENGTH: usize = 4;

/// The Dice coefficient from which two texts count as versions of one shader.
const MIN_SIMILARITY: f64 = 0.5;

/// A text of at least `MIN_CONTAINED_NGRAMS` n-grams also matches a longer text that contains this fraction of them.
const MIN_CONTAINMENT: f64 = 0.9;
const MIN_CONTAINED_NGRAMS: usize = 24;

/// Code that unrelated shaders have in common. Its n-grams are ignored.
const BOILERPLATE: &str = "
    void mainImage(out vec4 fragColor, in vec2 fragCoord) { vec2 uv = fragCoord / iResolution.xy; fragColor = vec4(col, 1.0); }
    void mainImage(out vec4 fragColor, vec2 fragCoord) { vec2 uv = fragCoord.xy / iResolution.xy; }
    void mainImage(out vec4 fragColor, in vec2 fragCoord) { fragColor = vec4(col, 1.0); }
    #version 300 es precision highp float; void main() { gl_FragColor = vec4(col, 1.0); }
    #version 330 core out vec4 fragColor; void main() { fragColor = vec4(col, 1.0); }
    float4 main(float4 position : SV_Position) : SV_Target { return float4(col, 1.0); }";

/// Splits `code` into words and punctuation characters, without comments. The language does not have to be known.
fn split_tokens(code: &str) -> Vec<&str> {
    let is_word_character = |character: char| character.is_alphanumeric() || matches!(character, '_' | '.');
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        rest = if let Some(comment) = rest.strip_prefix("//") {
            comment.split_once(['\n', '\r']).map_or("", |(_, after)| after)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.split_once("*/").map_or("", |(_, after)| after)
        } else {
            let word_length = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
            tokens.push(token);
            after
        }
        .trim_start();
    }
    tokens
}

/// Whether `new_code` is `old_code` with edits. Comments and whitespace are ignored.
pub fn is_edited_copy(old_code: &str, new_code: &str) -> bool {
    let [old_tokens, new_tokens, boilerplate_tokens] = [old_code, new_code, BOILERPLATE].map(split_tokens);
    if old_tokens == new_tokens {
        return true;
    }
    let boilerplate: FxHashSet<_> = boilerplate_tokens.windows(NGRAM_LENGTH).collect();
    let [old_ngrams, new_ngrams] = [&old_tokens, &new_tokens].map(|tokens| {
        tokens.windows(NGRAM_LENGTH).filter(|ngram| !boilerplate.contains(ngram)).collect::<FxHashSet<_>>()
    });
    let shared_count = old_ngrams.intersection(&new_ngrams).count() as f64;
    let is_similar = 2.0 * shared_count >= MIN_SIMILARITY * (old_ngrams.len() + new_ngrams.len()).max(1) as f64;
    let is_extended =
        old_ngrams.len() >= MIN_CONTAINED_NGRAMS && shared_count >= MIN_CONTAINMENT * old_ngrams.len() as f64;
    is_similar || is_extended
}
