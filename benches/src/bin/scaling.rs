//! Measures how time and memory grow with ten times the input, and the cost of rejecting input that exceeds a limit.

use std::time::Instant;

use peak_alloc::PeakAlloc;
use shaderglot::{Options, Severity, Target, limits, translate};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn repeat_formatted(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect()
}

fn create_shader(declarations: String, body: String) -> String {
    format!("{declarations}\nvoid mainImage(out vec4 o, in vec2 f) {{\n{body}\n}}\n")
}

type Workload = (&'static str, fn(usize) -> String);

const WORKLOADS: [Workload; 14] = [
    ("Functions", |n| {
        let function = |i| format!("vec2 f{i}(vec2 p) {{ p.yx *= {i}.; return p.x > 0. ? sin(p) : mod(p, 2.); }}\n");
        create_shader(repeat_formatted(n, function), repeat_formatted(n, |i| format!("o.xy += f{i}(f);\n")))
    }),
    ("Statements", |n| {
        create_shader(
            String::new(),
            repeat_formatted(n, |i| format!("vec2 v{i} = f * {i}.; if (v{i}.x > o.x) o.zx += v{i}++; // {i}\n")),
        )
    }),
    ("Macros", |n| {
        create_shader(
            repeat_formatted(n, |i| format!("#define K{i} {i}.5\n#define M{i}(x) (x * K{i})\n")),
            repeat_formatted(n, |i| format!("o.x += M{i}(f.x);\n")),
        )
    }),
    ("Array entries", |n| {
        create_shader(
            format!("const vec2 T[] = vec2[](vec2(0){});", repeat_formatted(4 * n, |i| format!(",\nvec2({i}, 1)"))),
            "o.xy = T[int(f.x)];".into(),
        )
    }),
    ("Globals and loops", |n| {
        let body = |i| {
            let jump = ["break", "continue"][i % 2];
            format!("for (int i = 0; i < int(f.x); i++) {{ if (g{i} > f.y) {jump}; g{i} += o[i]; }} o.x += g{i};\n")
        };
        create_shader(repeat_formatted(n, |i| format!("float g{i};\n")), repeat_formatted(n, body))
    }),
    ("`do` loops", |n| {
        create_shader(
            String::new(),
            repeat_formatted(n, |i| format!("do {{ if (++o.x < f.y) continue; o.y += {i}.; }} while (o.x < f.x);\n")),
        )
    }),
    ("HLSL functions and uniforms", |n| {
        let function = |i| format!("float3 f{i}(float4 p, int k = {i}) {{ return lerp(p, k, log10(u{})); }}\n", i / 2);
        let globals = repeat_formatted(n / 2, |i| format!("float u{i};\n")) + &repeat_formatted(n, function);
        let calls = repeat_formatted(n, |i| format!("o.rgb += f{i}(at);\n"));
        format!("{globals}float4 main(float4 at : A) : SV_Target {{ float4 o = 0;\n{calls}return o; }}")
    }),
    ("Case labels", |n| {
        create_shader(
            String::new(),
            format!("switch (int(f.x)) {{ {} o.x = 1.; }}", repeat_formatted(8 * n, |i| format!("case {i}:"))),
        )
    }),
    ("Breaks", |n| {
        let body = repeat_formatted(n, |i| format!("v{i} += o.x; if (v{i} < -1.) break;\n"));
        create_shader(
            String::new(),
            format!(
                "{} for (int i = 0; i < 3; i++) {{ {body} }}",
                repeat_formatted(n, |i| format!("float v{i} = f.x;"))
            ),
        )
    }),
    ("Continues and a long update", |n| {
        let (update, body) = (
            repeat_formatted(n, |_| ", o.y = o.z = o.x".into()),
            repeat_formatted(n, |i| format!("if (o.x < {i}.) continue;\n")),
        );
        create_shader(String::new(), format!("for (int i = 0; i < 3; i++{update}) {{ {body} }}"))
    }),
    ("Array types", |n| {
        create_shader(repeat_formatted(n, |i| format!("void g{i}(float a[{}]) {{}}\n", i + 1)), String::new())
    }),
    ("Uses of a table", |n| {
        let table = format!("const float T[] = float[](0.{});", repeat_formatted(n, |i| format!(", {i}.")));
        create_shader(table, repeat_formatted(n, |_| "o.x += T[int(o.x)];\n".into()))
    }),
    ("Sampler parameters", |n| {
        create_shader(
            repeat_formatted(n, |i| format!("vec4 g{i}(sampler2D s{i}) {{ return texture(s{i}, vec2(0)); }}\n")),
            String::new(),
        )
    }),
    ("Compute statements", |n| {
        let buffer = "layout(std140, binding = 0) buffer B { uint count; bool on; float v[]; };";
        let body = repeat_formatted(n, |i| format!("float x{i} = v[atomicAdd(count, 1u)]; if (on) v[{i}] += x{i};\n"));
        format!("#version 450\nlayout(local_size_x = 8) in; {buffer}\nvoid main() {{\n{body}}}")
    }),
];

/// Returns the time in milliseconds and the peak heap usage in megabytes.
fn measure_cost(source: &str, options: &Options) -> [f64; 2] {
    let before = HEAP.current_usage_as_mb();
    HEAP.reset_peak_usage();
    let start = Instant::now();
    std::hint::black_box(translate(source, options));
    [start.elapsed().as_secs_f64() * 1000.0, (HEAP.peak_usage_as_mb() - before).into()]
}

/// Returns the minimum costs over `runs` runs. The sources alternate, so that none benefits from warm processor caches.
fn measure_min_costs<const N: usize>(sources: [&str; N], options: &Options, runs: u32) -> [[f64; 2]; N] {
    (0..runs).fold([[f64::INFINITY; 2]; N], |best, _| {
        let now = sources.map(|source| measure_cost(source, options));
        std::array::from_fn(|source| [0, 1].map(|measure| best[source][measure].min(now[source][measure])))
    })
}

fn main() {
    let targets = [Options::default().targets, vec![Target::Metal, Target::Glsl]].concat();
    let create_options =
        |targets: &[Target], details| Options { targets: targets.to_vec(), details, ..Options::default() };
    for details in [false, true] {
        let names: String = targets.iter().map(|target| format!(" {} |", target.name())).collect();
        let title_suffix = if details { ", with source maps and the listing" } else { "" };
        println!("\n| 2,000 against 200{title_suffix}: time, memory |{names}\n|---|{}", "--:|".repeat(targets.len()));
        for (name, generate) in WORKLOADS {
            let (small, large) = (generate(200), generate(2000));
            let diagnostics = translate(&large, &create_options(&targets, details)).diagnostics;
            assert!(diagnostics.iter().all(|it| it.severity != Severity::Error), "{name}: {diagnostics:?}");
            let growth = |target: &Target| {
                let [small, large] = measure_min_costs([&small, &large], &create_options(&[*target], details), 15);
                format!(" {:.1}, {:.1} |", large[0] / small[0], large[1] / small[1])
            };
            println!("| {name} |{}", targets.iter().map(growth).collect::<String>());
        }
    }
    println!("\n| Rejected input | ms | MB |\n|---|--:|--:|");
    let repeat_count = limits::SOURCE_BYTES / 5;
    let rejected_inputs = [
        ("Source size", " ".repeat(limits::SOURCE_BYTES + 1)),
        ("Parentheses", create_shader(String::new(), "(".repeat(4 * repeat_count))),
        ("Tokens", create_shader(String::new(), format!("o{};", "+o".repeat(2 * repeat_count)))),
        (
            "Macro expansion",
            create_shader("#define TWICE(x) x x".into(), format!("{};{}", "TWICE(".repeat(50), ")".repeat(50))),
        ),
        (
            "Macro nesting",
            create_shader(
                "#define SAME(x) x".into(),
                format!("{};{}", "SAME(".repeat(repeat_count / 2), ")".repeat(repeat_count / 2)),
            ),
        ),
        (
            "Globals in a chain of calls",
            create_shader(
                "void f0() {}".to_owned()
                    + &repeat_formatted(50_000, |i| format!("float g{i}; void f{}() {{ g{i}++; f{i}(); }}", i + 1)),
                String::new(),
            ),
        ),
        (
            "Lookups in an array of textures",
            format!(
                "#version 450\nuniform sampler2D t[250]; uniform int k; out vec4 c; void main() {{ {} }}",
                "c += texture(t[k], c.xy);".repeat(600)
            ),
        ),
        ("Array size", create_shader("float a[2000000000];".into(), String::new())),
    ];
    for (name, source) in rejected_inputs {
        assert!(translate(&source, &Options::default()).passes.is_empty(), "{name}");
        let [[time, memory]] = measure_min_costs([&source], &create_options(&targets, false), 3);
        println!("| {name} | {time:.0} | {memory:.0} |");
    }
}
