//! The translator for the Python tests. Each line of input is a request in JSON, and gets a line in response.

use std::io::{BufRead, Write};

use serde::Deserialize;
use serde_json::json;
use shaderglot::media::STAND_INS;
use shaderglot::project::{Pass, PassKind, Project};

#[derive(Deserialize)]
#[serde(untagged)]
enum Request {
    Translate {
        text: String,
        options: shaderglot::Options,
    },
    /// Each file is a name and its code.
    Files {
        files: Vec<(String, String)>,
        options: shaderglot::Options,
    },
    /// For each placeholder: a shader that has it in channel 0, and its texels.
    Placeholders {
        time: f32,
    },
}

fn list_placeholders(time: f32) -> serde_json::Value {
    let placeholders = STAND_INS.iter().map(|placeholder| {
        let code: String = "void mainImage(out vec4 o, vec2 f) {}".into();
        let pass =
            Pass { channels: [Some(placeholder.channel()), None, None, None], ..Pass::new(PassKind::Image, code) };
        let text = Project { passes: vec![pass], ..Project::default() }.to_json();
        json!({ "name": placeholder.name, "text": text, "texels": placeholder.recipe.pixels(time).data })
    });
    placeholders.collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut out = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines() {
        let response = match serde_json::from_str(&line?)? {
            Request::Translate { text, options } => serde_json::to_string(&shaderglot::translate(&text, &options))?,
            Request::Files { files, options } => {
                let passes = files.into_iter().map(|(name, code)| Pass::file(name, code)).collect();
                let project = Project { passes, ..Project::default() };
                serde_json::to_string(&shaderglot::translate_project(&project, &options))?
            }
            Request::Placeholders { time } => list_placeholders(time).to_string(),
        };
        writeln!(out, "{response}")?;
    }
    Ok(())
}
