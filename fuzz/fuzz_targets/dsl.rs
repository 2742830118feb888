//! Any `*_args.dsl` text is parsed or rejected. The parser is included by path, so that the command need not be built.
#![no_main]

#[path = "../../src/cli/dsl/syntax.rs"]
mod syntax;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let calls = syntax::parse(text).unwrap_or_default();
    for call in calls.iter().chain(calls.iter().flat_map(|call| &call.body)) {
        _ = (call.first(), call.numbers(4));
    }
});
