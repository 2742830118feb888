//! Measures the output's length relative to its source, and the number of preserved comments, on a directory of JSON shaders.

use std::{env, fs, io};

use regex::Regex;
use shaderglot::project::Project;
use shaderglot::{Options, Target, translate_project};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = env::args_os().nth(1).ok_or("usage: readability DIRECTORY")?;
    let comment = Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)")?;
    let token = Regex::new(r"\.?\d[\w.]*|\w+|[-+*/%&|^<>=!]=|\+\+|--|&&|\|\||<<|>>|->|\S")?;
    let boilerplate = Regex::new(
        r"(?ms)^(struct|cbuffer) Inputs.*?^\};?$|^(@group|Texture|SamplerState |diagnostic)[^\n(]*(\([^\n]*)?;$|^(@fragment|float4 main\().*?^\}$",
    )?;
    let conditional = Regex::new(r"#\s*if")?;
    let count_tokens = |code: &str| token.find_iter(&comment.replace_all(code, " ")).count() as f64;
    let keep_alphanumerics =
        |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>();

    let options = Options { targets: vec![Target::Wgsl, Target::Hlsl], ..Options::default() };
    let (mut ratios, mut preserved, mut comment_count) = ([Vec::new(), Vec::new()], [0, 0], 0);
    for path in fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()? {
        let Some(project) = fs::read_to_string(&path).ok().and_then(|text| Project::parse(&text).ok()) else {
            continue;
        };
        let ([source], [pass]) = (&project.passes[..], &translate_project(&project, &options).passes[..]) else {
            continue;
        };
        let outputs = [&pass.wgsl, &pass.hlsl].map(|output| output.as_deref().unwrap_or_default());
        if count_tokens(&source.code) > 500.0 {
            for (ratios, output) in ratios.iter_mut().zip(outputs) {
                ratios.push(count_tokens(&boilerplate.replace_all(output, "")) / count_tokens(&source.code));
            }
        }
        // With no `#if` and no Common, all code is live.
        if !conditional.is_match(&source.code) {
            let outputs = outputs.map(keep_alphanumerics);
            for text in comment
                .find_iter(&source.code)
                .map(|text| keep_alphanumerics(text.as_str()))
                .filter(|text| !text.is_empty())
            {
                comment_count += 1;
                preserved
                    .iter_mut()
                    .zip(&outputs)
                    .for_each(|(preserved, output)| *preserved += usize::from(output.contains(&text)));
            }
        }
    }
    for (name, (mut ratios, preserved)) in ["WGSL", "HLSL"].into_iter().zip(ratios.into_iter().zip(preserved)) {
        ratios.sort_by(f64::total_cmp);
        let median = ratios.get(ratios.len() / 2).ok_or("no single-pass shader above 500 tokens")?;
        println!(
            "{name}: {median:.2} times the source's tokens (median of {}); {preserved} of {comment_count} comments",
            ratios.len()
        );
    }
    Ok(())
}
