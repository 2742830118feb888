//! A diagnostic on a very long line shows only the code around it.

use crate::{TestDirectory, create_shader_with_color};

#[test]
fn errors_on_one_long_line_print_a_window_each() {
    let terms: String = (0..3000).map(|index| format!(" + /*é*/ missing{index}")).collect();
    let stderr = TestDirectory::new()
        .run_with_stdin(&create_shader_with_color(&format!("vec4(1){terms}")), "translate -")
        .stderr;
    assert!(stderr.len() < 20_000, "{} bytes", stderr.len());
    let column = "    color = vec4(1)".len() + terms.split("missing20 ").next().unwrap().chars().count() + 1;
    let mut lines = stderr.lines().skip_while(|line| !line.contains("`missing20`")).skip(1);
    assert!(lines.next().unwrap().ends_with(&format!(":2:{column}")), "{stderr}");
    let [code, markers] = [lines.nth(1).unwrap(), lines.next().unwrap()];
    let marked: String = code.chars().zip(markers.chars()).filter(|pair| pair.1 == '^').map(|pair| pair.0).collect();
    assert_eq!((marked.as_str(), code.matches('…').count()), ("missing20", 2), "{stderr}");
}
