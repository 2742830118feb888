//! Exports Shadertoy JSON that renders the same on the site as in the preview.
//!
//! The site has no `#include`, no Shaderglot predefined macros, no custom entry functions and no sliders, and it leaves
//! an unbound channel black. So all of those are resolved into the code and the channels.

use std::collections::BTreeMap;

use super::sliders::{convert_value, format_constructor};
use crate::frontend;
use crate::graph::UniformBinding;
use crate::ir::{Item, Module, Storage, Type};
use crate::options::Options;
use crate::project::{
    Pass, PassKind, Project, ProjectError, Sources, includes, is_identifier_char, media, rename_identifier,
};
use crate::source::{Language, limits};

impl Project {
    /// Shadertoy JSON in the form that the site loads, with inferred channels, headers, and the `defines`, `entry` and
    /// `uniforms` of `options` applied. Code with errors is exported too; a shader in another language is rejected.
    pub fn export_json(&self, options: &Options) -> Result<String, ProjectError> {
        crate::project::size_limits::check_size(self).map_err(ProjectError::at_start)?;
        let mut project = Self { passes: collect_passes(self, options)?, ..self.clone() };
        apply_inferred_channels_and_sliders(&mut project, &Options { entry: None, ..options.clone() })?;
        prepend_defines(&mut project, &options.defines);
        Ok(project.to_json())
    }
}

/// The tabs that the site has, each with its headers inlined and with the site's name for its entry function.
fn collect_passes(project: &Project, options: &Options) -> Result<Vec<Pass>, ProjectError> {
    let (headers, mut passes) = (project.collect_headers(), Vec::new());
    for (tab, pass) in project.passes.iter().enumerate().filter(|(tab, _)| !headers.contains(tab)) {
        let kind = if pass.kind == PassKind::File { PassKind::Image } else { pass.kind };
        let mut code = inline_includes(project, tab, &mut Vec::new(), &mut Vec::new())?;
        let entry = pass.entry.as_ref().or(options.entry.as_ref().filter(|_| kind == PassKind::Image));
        let is_detected = pass.kind == PassKind::File || project.passes.len() - headers.len() == 1;
        let is_shadertoy = match pass.language.or(options.language) {
            Some(language) => language == Language::Shadertoy,
            None => code.contains("mainImage") || (entry.is_some() && !code.contains("SV_")),
        };
        if is_detected && !is_shadertoy {
            let message = format!(
                "Shadertoy JSON holds only Shadertoy shaders, and {} has no `mainImage`. Export a project file.",
                pass.title()
            );
            return Err(ProjectError::at_start(message));
        }
        if let Some(entry) = entry.filter(|entry| *entry != kind.get_entry_name() && kind != PassKind::Common) {
            code = wrap_entry(&code, kind, entry);
        }
        // The site writes its own `#version` first.
        if code.trim_start().starts_with("#version") {
            code = code.replacen("#version", "// #version", 1);
        }
        passes.push(Pass { channels: pass.channels.clone(), ..Pass::new(kind, code) });
    }
    Ok(passes)
}

/// `stack` has the tabs that are being inlined, and `inlined` all that have been.
fn inline_includes(
    project: &Project,
    tab: usize,
    stack: &mut Vec<usize>,
    inlined: &mut Vec<usize>,
) -> Result<String, ProjectError> {
    let mut code = String::new();
    stack.push(tab);
    for line in project.passes[tab].code.split_inclusive('\n') {
        let Some(header) = includes(line).first().and_then(|name| project.included_tab(tab, name)) else {
            code += line;
            continue;
        };
        let is_read_once = project.passes[header].code.contains("#pragma once");
        if !(stack.contains(&header) || (is_read_once && inlined.contains(&header))) {
            inlined.push(header);
            if inlined.len() > limits::INCLUDES || code.len() > limits::SOURCE_BYTES {
                return Err(ProjectError::at_start("With its headers inlined, the code exceeds the size limit."));
            }
            code += &inline_includes(project, header, stack, inlined)?;
        }
        code.push('\n');
    }
    stack.pop();
    Ok(code)
}

/// Calls `entry` from the function that the site expects. An existing function of that name is renamed.
fn wrap_entry(code: &str, kind: PassKind, entry: &str) -> String {
    let wrapper = match kind {
        PassKind::Sound => format!("vec2 mainSound(int samp, float time) {{ return {entry}(samp, time); }}"),
        PassKind::CubeA => format!(
            "void mainCubemap(out vec4 fragColor, vec2 fragCoord, vec3 rayOri, vec3 rayDir) \
             {{ {entry}(fragColor, fragCoord, rayOri, rayDir); }}"
        ),
        _ => format!("void mainImage(out vec4 fragColor, vec2 fragCoord) {{ {entry}(fragColor, fragCoord); }}"),
    };
    let default_entry = kind.get_entry_name();
    format!("{}\n{wrapper}\n", rename_identifier(code, default_entry, &format!("{default_entry}Unused")))
}

/// Once any slider of a pass is set, its uniforms become globals with initializers:
///
/// ```text
/// uniform vec2 shift;        /* uniform */ vec2 shift = vec2(0.5, 0.0);
/// ```
fn apply_inferred_channels_and_sliders(project: &mut Project, options: &Options) -> Result<(), ProjectError> {
    let sources = Sources::new(project);
    // By tab and byte offset, so that a declaration in Common is edited once.
    let (mut insertions, mut inferred_channels) = (BTreeMap::new(), Vec::new());
    for tab in (0..project.passes.len()).filter(|&tab| project.passes[tab].kind != PassKind::Common) {
        let module = frontend::SHADERTOY.compile_pass(project, &sources, tab, options).module;
        let variables = || {
            module.items.iter().filter_map(|item| if let Item::Var(var) = item { Some(&module[*var]) } else { None })
        };
        for resource in module.interface.resources.iter().filter(|_| project.pasted) {
            if let (Some(channel), Some(dimension)) = (resource.channel, module[resource.var].ty.as_combined_sampler())
            {
                inferred_channels.push((tab, usize::from(channel), media::inferred_channel(dimension)));
            }
        }
        let uniforms = || variables().filter(|var| var.storage == Storage::Uniform && !var.span.is_none());
        let has_slider =
            |name: &str| options.uniforms.keys().any(|control| control.split(['.', '[']).next() == Some(name));
        if !uniforms().any(|var| has_slider(&module[var.name])) {
            continue;
        }
        for var in uniforms() {
            let (name, Some(owner)) = (&module[var.name], sources.find_tab(var.span.start)) else { continue };
            let source = sources.tabs[owner];
            let Some([keyword, end]) = locate_declaration(source.text, (var.span.start - source.base) as usize, name)
            else {
                let message =
                    format!("The slider value of `{name}` cannot be exported, because a macro declares that uniform.");
                if has_slider(name) {
                    return Err(ProjectError::at_start(message));
                }
                continue;
            };
            insertions.insert((owner, keyword), "/* ".to_owned());
            insertions.insert((owner, keyword + "uniform".len()), " */".to_owned());
            insertions.insert((owner, end), format!(" = {}", format_value(&module, var.ty, name.into(), options)));
        }
    }
    for ((tab, offset), text) in insertions.into_iter().rev() {
        project.passes[tab].code.insert_str(offset, &text);
    }
    for (tab, index, channel) in inferred_channels {
        project.passes[tab].channels[index].get_or_insert(channel);
    }
    Ok(())
}

/// The offsets of the `uniform` keyword and of the end of `name`'s declarator. `start` lies in that declaration.
fn locate_declaration(code: &str, start: usize, name: &str) -> Option<[usize; 2]> {
    let code = blank_comments(code);
    let is_whole = |offset: usize, word: &str| {
        !code[..offset].ends_with(is_identifier_char) && !code[offset + word.len()..].starts_with(is_identifier_char)
    };
    let name_start =
        code[start..].match_indices(name).map(|(offset, _)| start + offset).find(|&offset| is_whole(offset, name))?;
    let keyword = code[..name_start]
        .rmatch_indices("uniform")
        .map(|(offset, _)| offset)
        .find(|&offset| is_whole(offset, "uniform"))?;
    // The members of a struct that is declared in place lie between braces.
    let between = &code[keyword..name_start];
    let outside_braces = [between.split('{').next()?, between.rsplit('}').next()?];
    let line_start = code[..keyword].rfind('\n').map_or(0, |offset| offset + 1);
    let is_in_directive = code[line_start..].trim_start().starts_with('#');
    let end = name_start + code[name_start..].find([',', ';'])?;
    (!is_in_directive && !outside_braces.concat().contains([';', '('])).then_some([keyword, end])
}

/// Replaces comments by spaces, so that offsets stay the same.
fn blank_comments(code: &str) -> String {
    let (mut blanked, mut rest) = (String::new(), code);
    while let Some(start) = rest.find('/') {
        let comment = &rest[start..];
        let length = match comment.as_bytes().get(1) {
            Some(b'/') => comment.find('\n').unwrap_or(comment.len()),
            Some(b'*') => comment[2..].find("*/").map_or(comment.len(), |end| end + 4),
            _ => 0,
        };
        blanked += &rest[..start];
        blanked += &if length == 0 { "/".into() } else { " ".repeat(length) };
        rest = &comment[length.max(1)..];
    }
    blanked + rest
}

/// A GLSL constructor for a uniform or a part of one. `path` is its control's name, or the start of its controls' names.
fn format_value(module: &Module, ty: Type, path: String, options: &Options) -> String {
    let type_name = module.format_glsl_type(ty);
    if let Some(scalar) = ty.scalar().filter(|_| ty.is_scalar_or_vector()) {
        let control =
            UniformBinding { name: path, scalar: scalar.name().into(), components: ty.width().into(), offset: 0 };
        return format_constructor(
            &type_name,
            &control,
            &convert_value(options.uniforms.get(&control.name).map(Vec::as_slice), &control),
        );
    }
    let format_part = |(index, part): (usize, Type)| {
        let path = match ty {
            Type::Struct(id) => format!("{path}.{}", &module[module[id].fields[index].name]),
            _ => format!("{path}[{index}]"),
        };
        format_value(module, part, path, options)
    };
    format!(
        "{type_name}({})",
        module.get_member_types(ty).into_iter().enumerate().map(format_part).collect::<Vec<_>>().join(", ")
    )
}

/// The site reads Common before each pass, so the macros go there if it exists.
fn prepend_defines(project: &mut Project, defines: &[String]) {
    let macros: BTreeMap<_, _> = defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1"))).collect();
    let lines: String =
        macros.iter().map(|(name, value)| format!("#define {name} {}\n", value.replace(['\r', '\n'], " "))).collect();
    match project.passes.iter_mut().find(|pass| pass.kind == PassKind::Common) {
        Some(common) => common.code.insert_str(0, &lines),
        None => project.passes.iter_mut().for_each(|pass| pass.code.insert_str(0, &lines)),
    }
}
