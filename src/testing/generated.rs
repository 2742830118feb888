//! Checks on generated programs that the transforms of each backend preserve results.
//!
//! The programs nest side effects in operands, and jumps in loops and switches, which is what the transforms reorder.
//! Each seed gives the same program on every run. `SHADERGLOT_SEEDS=N` checks the first `N`.

use super::*;

const DEFAULT_SEED_COUNT: u64 = 12;
const FUNCTION_COUNT: usize = 3;

const GLOBALS: &str = "
struct Pair { int key; vec3 value; };
int g = 1; vec3 gv = vec3(1, 2, 3); int ga[3];
int bump(int n) { g += n; return g; }
int swap(inout int a, inout int b) { int old = a; a = b; b = old; return old; }
vec3 split(vec3 p, out vec2 rest) { rest = p.yz; gv.x += 1.; return p.xxx; }
int[3] rotate(int values[3]) { return int[3](values[1], values[2], values[0]); }
";
const LOCALS: &str =
    "int b = a + 2, list[3] = int[3](a, 1, 2); vec3 q = p.zxy; Pair pair = Pair(a, p); mat3 m = mat3(2);";
const CHECKSUM: &str = "(a + 3 * b + 5 * list[0] + 7 * list[1] + 11 * list[2] + 13 * pair.key + int(dot(p + 2. * q + 3. * pair.value + m * vec3(1), vec3(1, 3, 5))))";

/// Each nonterminal is `$` and a letter. The first `usize` alternatives of a rule end the recursion.
#[rustfmt::skip]
const GRAMMAR: [(char, usize, &[&str]); 8] = [
    // An `int` lvalue, a `vec3` lvalue and an index.
    ('l', 4, &["a", "b", "g", "pair.key", "list[$x]", "ga[$x]"]),
    ('w', 5, &["p", "q", "gv", "pair.value", "q.zxy", "m[$x]"]),
    ('x', 3, &["0", "1", "2", "($i & 1)", "abs($i) % 3"]),
    ('i', 5, &[
        "1", "3", "-2", "$l", "$l", "($i + $i)", "($i - $i)", "($i * 2)", "($i ^ $i)", "($l = $i)", "($l += $i)", "$l++", "(--$l)",
        "($b ? $i : $i)", "($i, $i)", "bump($i)", "swap($l, $l)", "min($i, $i)", "int($v.y)", "int($b)", "ivec2($i, $i).y",
        "Pair($i, $v).key", "rotate(list)[$x]", "int[2]($i, $i)[1]", "$c",
    ]),
    ('v', 3, &[
        "$w", "$w", "vec3(1, 0, -1)", "($v + $v)", "($v - 1.)", "vec3($i)", "vec3($i, $v.xy)", "($w = $v)", "($w -= $v)", "$w++",
        "($b ? $v : $v)", "split($v, $w.zx)", "$v.yzx", "max($v, $v.x)", "modf(0.5 * $v, $w)", "mod($v, 4.)",
    ]),
    ('b', 2, &[
        "(a > b)", "(p.x < 1.)", "($i < $i)", "($i == $i)", "($b && $b)", "($b || $b)", "(!$b)", "($b ^^ $b)", "($v == $v)",
        "(pair != Pair($i, $v))", "(list == ga)", "true",
    ]),
    ('s', 6, &[
        "$l = $i;", "$l += $i;", "$w = $v;", "$w.yx += $v.xz;", "$w[$x] = float($i);", "$i;", "list = rotate($b ? list : ga);",
        "pair = $b ? pair : Pair($i, $v);", "$s $s", "$s $s", "if ($b) { $s }", "if ($b) { $s } else { $s }", "if ($b) { $j }",
        "{ int old = $i; int a = old; $s b += a; }", "{ int zero; zero += $i; a += zero; }",
        "for (int $n = 0; $n < 3; $n++) { $( $s $s $) }", "for (int $n = 0; $n++ < 2 && $b; $i) { $( $s $) }",
        "{ int $n = 0; do { $( $s $s $) } while (++$n < 3 && $b); }",
        "switch ($i & 3) { $[ case 0: $s case 1: $s break; default: $s if ($b) break; $s case 3: $s $] }",
    ]),
    ('j', 1, &["return $i;"]),
];

#[derive(Clone, Copy, Default)]
struct Context {
    can_break: bool,
    can_continue: bool,
}

struct Generator {
    state: u64,
    text: String,
    /// The number of generated functions that the current one may call.
    callee_count: usize,
    contexts: Vec<Context>,
}

impl Generator {
    /// Returns a number below `count`, from a linear congruential generator with Knuth's MMIX constants.
    fn choose_index(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % count
    }

    fn expand_template(&mut self, template: &str, depth: u32) {
        let mut parts = template.split('$');
        self.text.extend(parts.next());
        for part in parts {
            let context = self.contexts.last().copied().unwrap_or_default();
            match part.chars().next().unwrap() {
                // Brackets delimit the body of a loop or of a switch.
                '(' => self.contexts.push(Context { can_break: true, can_continue: true }),
                '[' => self.contexts.push(Context { can_break: true, ..context }),
                ')' | ']' => _ = self.contexts.pop(),
                'n' => self.text += &format!("n{depth}"),
                'j' if context.can_continue && self.choose_index(2) == 0 => self.text += "continue;",
                'j' if context.can_break && self.choose_index(4) > 0 => self.text += "break;",
                'c' if self.callee_count == 0 => self.text += "g",
                'c' => {
                    let callee = self.choose_index(self.callee_count);
                    self.expand_template(&format!("f{callee}($i, $w)"), depth);
                }
                symbol => {
                    let (_, terminal_count, alternatives) = GRAMMAR.iter().find(|rule| rule.0 == symbol).unwrap();
                    let index = self.choose_index(if depth == 0 { *terminal_count } else { alternatives.len() });
                    self.expand_template(alternatives[index], depth.saturating_sub(1));
                }
            }
            self.text += &part[1..];
        }
    }
}

fn generate_program(seed: u64) -> String {
    let mut generator = Generator { state: seed, text: GLOBALS.into(), callee_count: 0, contexts: Vec::new() };
    for index in 0..FUNCTION_COUNT {
        generator.callee_count = index;
        let template =
            format!("int f{index}(int a, inout vec3 p) {{\n{LOCALS}\n$s\n$s\n$s\nreturn {CHECKSUM} & 255;\n}}\n");
        generator.expand_template(&template, 4);
    }
    generator.text
        + "vec4 run(vec2 at) { vec3 p = floor(at.xyx); int a = f0(int(at.x), p); a += f1(a & 7, p); a += f2(int(at.y), p);
        return vec4(a, g + 3 * ga[0] + 5 * ga[1] + 7 * ga[2], dot(gv, vec3(1, 3, 5)), dot(p, vec3(1, 3, 5))); }"
}

fn check_generated_programs(backend: Backend) {
    let seed_count = std::env::var("SHADERGLOT_SEEDS").map_or(DEFAULT_SEED_COUNT, |count| count.parse().unwrap());
    let mut compared_count = 0;
    for seed in 0..seed_count {
        let source = generate_program(seed) + "\nvoid main() { color = run(v.xw); }";
        match std::panic::catch_unwind(|| check_backend(backend, &create_fragment(&source))) {
            Ok(Ok(count)) => compared_count += count as u64,
            Ok(Err(message)) => panic!("seed {seed}: {message}\n{source}"),
            Err(_) => panic!("seed {seed}:\n{source}"),
        }
    }
    assert_eq!(compared_count, seed_count, "the backend rejected some programs");
}

#[test]
fn wgsl_transforms_preserve_the_results_of_generated_programs() {
    check_generated_programs(WGSL);
}

#[test]
fn hlsl_transforms_preserve_the_results_of_generated_programs() {
    check_generated_programs(HLSL);
}

#[test]
fn python_transforms_preserve_the_results_of_generated_programs() {
    check_generated_programs(NUMPY);
    check_generated_programs(Backend::Python(PythonFlavour::Plain));
}
