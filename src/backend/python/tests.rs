//! Tests of Python's own transforms. Each snapshot holds the items that the transform changed.

use insta::assert_snapshot;

use crate::testing::*;

#[test]
fn hoist_turns_an_expensive_operand_into_a_branch() {
    let source = "
        bool march(float t) { for (int i = 0; i < 9; i++) t = sin(t); return t > 0.; }
        void main() { color.x = float(v.x > 0. && march(v.y)); }";
    assert_snapshot!(check_transform(NUMPY, "hoist", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        bool choice;
        if (input.v.x > 0.0) {
            choice = march(input.v.y);
        } else {
            choice = false;
        }
        output.color.x = float(choice);
        return output;
    }
    ");
}

#[test]
fn hoist_guards_the_stores_of_a_discarded_pixel() {
    let source = "
        layout(binding = 0) buffer Block { uint hits; };
        void main() { if (v.x < 0.) discard; hits += 2u; }";
    assert_snapshot!(check_transform(NUMPY, "hoist", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        if (input.v.x < 0.0) {
            discarded = true;
        }
        if (!discarded) {
            block.hits = block.hits + 2u;
        }
        return output;
    }
    ");
}

#[test]
fn jumps_removes_continue_switch_and_do() {
    let source = "
        void main() {
            int i = 0;
            do { if (i == int(v.x)) continue; switch (i) { case 0: color.x++; break; default: color.y++; } } while (++i < 4);
        }";
    assert_snapshot!(check_transform(NUMPY, "jumps", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        int i = 0;
        for (;;) {
            if (i != int(input.v.x)) {
                {
                    if (i == 0) {
                        output.color.x++;
                    } else {
                        output.color.y++;
                    }
                }
            }
            ++i;
            if (i >= 4) {
                break;
            }
        }
        return output;
    }
    ");
}

#[test]
fn unroll_repeats_the_body() {
    let source = "void main() { for (int i = 0; i < 2; i++) color.x += i * v.y; while (color.y < v.x) color.y++; }";
    assert_snapshot!(check_transform(Backend::UnrolledPython, "unroll", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        {
            int i = 0;
            {
                output.color.x += float(0) * input.v.y;
            }
            {
                output.color.x += float(1) * input.v.y;
            }
        }
        {
            bool has_left;
            {
                if (!(output.color.y < input.v.x)) {
                    has_left = true;
                } else {
                    output.color.y++;
                }
            }
            if (!has_left) {
                if (!(output.color.y < input.v.x)) {
                    has_left = true;
                } else {
                    output.color.y++;
                }
            }
            if (!has_left) {
                for (; output.color.y < input.v.x;) {
                    output.color.y++;
                }
            }
        }
        return output;
    }
    ");
}

#[test]
fn fold_keeps_long_results_and_named_constants() {
    let source = "
        const float K = 2.;
        void main() { color = vec4(2. * 3. + float(1), 1. / 3., K * 2., v.x); }";
    assert_snapshot!(check_transform(NUMPY, "fold", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        output.color = vec4(7.0, 1.0 / 3.0, K * 2.0, input.v.x);
        return output;
    }
    ");
}

#[test]
fn masks_turns_divergent_branches_into_selects() {
    let source = "
        float pick(float a, float b) { if (a < b) return a; return b; }
        void main() { float best = 1., id = 0.; if (v.x < best) { best = v.x; id = 2.; } color.x = pick(best, id); }";
    assert_snapshot!(check_transform(NUMPY, "masks", &create_fragment(source)), @"
    float pick(float a, float b) {
        return select(b, a, a < b);
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float best = 1.0;
        float id = 0.0;
        {
            bool mask = input.v.x < best;
            best = select(best, input.v.x, mask);
            id = select(id, 2.0, mask);
        }
        output.color.x = pick(best, id);
        return output;
    }
    ");
}

#[test]
fn names_renames_python_keywords() {
    let source = "void main() { float lambda = v.x; { float lambda = 2.; color.y = lambda; } color.x = lambda; }";
    assert_snapshot!(check_transform(NUMPY, "names", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float lambda_ = input.v.x;
        {
            float lambda_2 = 2.0;
            output.color.y = lambda_2;
        }
        output.color.x = lambda_;
        return output;
    }
    ");
}
