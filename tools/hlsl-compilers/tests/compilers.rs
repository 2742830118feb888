//! The tests of the translator rely on these results, so each is checked against a known shader.

use hlsl_compilers::Compiler;

const SOURCE: &str = "cbuffer Scene { float2x3 transform; float scale; };
    float4 main() : SV_Target { return scale * transform[0][0]; }";

fn find_offset(listing: &str, member: &str) -> u32 {
    let line = listing.lines().find(|line| line.contains(member) && line.contains("Offset:")).expect(listing);
    line.split_once("Offset:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn listings_give_member_offsets_and_arguments_apply() {
    for compiler in [Compiler::legacy_fxc("ps_5_0"), Compiler::fxc("ps_5_1"), Compiler::dxc("ps_6_0")] {
        let compiled = compiler.compile(SOURCE).unwrap();
        assert!(compiled.object_code.starts_with(b"DXBC"), "{compiler}");
        assert_eq!(find_offset(&compiled.listing, "scale;"), 40, "{compiler}");
        let row_major = compiler.with_arguments(["-Zpr"]).compile(SOURCE).unwrap();
        assert_eq!(find_offset(&row_major.listing, "scale;"), 28);
    }
}

#[test]
fn a_batch_continues_after_an_error() {
    for compiler in [Compiler::fxc("ps_5_0"), Compiler::dxc("ps_6_0")] {
        let results = compiler.compile_batch([&SOURCE.replace("scale *", "missing *"), "", SOURCE]);
        std::assert_matches!(&results[..], [Err(error), Err(_), Ok(_)] if error.0.contains("'missing'"), "{compiler}");
    }
}

#[test]
fn dxc_writes_spirv_for_a_named_entry_point() {
    let compiler = Compiler::dxc("ps_6_0").with_entry_point("shade").with_arguments(["-spirv"]);
    let compiled = compiler.compile(&SOURCE.replace("main", "shade")).unwrap();
    assert_eq!(compiled.object_code[..4], 0x0723_0203u32.to_le_bytes());
}
