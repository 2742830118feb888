//! Detects the language and stage of each tab from its explicit settings, then its file name, then its identifiers.

use super::diagnostics::DiagnosticSink;
use super::dialect::{Dialect, HOSTED_DIALECTS};
use super::lexer::lex;
use super::token::{Token, TokenKind};
use crate::ir::{Names, Symbol};
use crate::options::Options;
use crate::project::{Pass, PassKind, Project, Sources};
use crate::source::{Language, Span, Stage, is_plainly_shadertoy};

#[derive(Clone, Copy, Debug)]
pub struct DetectedLanguage {
    pub dialect: Dialect,
    /// The tab is compiled only as part of other tabs.
    pub is_shared: bool,
    /// A stage that WebGPU does not support: the span that identifies it, and its name.
    pub unsupported_stage: Option<(Span, &'static str)>,
}

/// The tokens of a tab and of every tab that it includes, before preprocessing.
pub struct LexedSource {
    tokens: Vec<Token>,
    names: Names,
    /// The segments of the file name, in reverse order.
    file_name_segments: Vec<String>,
}

const UNSUPPORTED_STAGES: [(&str, &[&str], &[&str]); 4] = [
    ("geometry", &["geom", "gs", "gsh"], &["EmitVertex"]),
    ("tessellation", &["tesc", "tese", "tcs", "tes"], &["gl_TessCoord", "gl_TessLevelOuter"]),
    ("mesh", &["mesh", "task"], &["SetMeshOutputsEXT", "EmitMeshTasksEXT"]),
    ("ray tracing", &["rgen", "rchit", "rahit", "rmiss", "rint", "rcall"], &["rayPayloadEXT", "rayPayloadInEXT"]),
];

pub fn detect_languages(project: &Project, sources: &Sources, options: &Options) -> Vec<DetectedLanguage> {
    let (headers, tabs_read) = (project.collect_headers(), project.collect_include_closures());
    let is_single_pass = project.passes.iter().filter(|pass| pass.kind != PassKind::File).count() == 1;
    let mut is_opengl = false;
    let detect_tab = |(tab, pass): (usize, &Pass)| {
        let mut detected = DetectedLanguage {
            dialect: Dialect::SHADERTOY,
            is_shared: pass.kind == PassKind::Common || headers.contains(&tab),
            unsupported_stage: None,
        };
        let language = pass.language.or(options.language);
        let needs_detection =
            !crate::LITE && (pass.kind == PassKind::File || (pass.kind == PassKind::Image && is_single_pass));
        if needs_detection
            && language != Some(Language::Shadertoy)
            && (language.is_some() || !is_plainly_shadertoy(&pass.code))
        {
            let source = LexedSource::new(&pass.name, sources, &tabs_read[tab]);
            let tab_language = language.unwrap_or_else(|| source.detect_language(pass.kind));
            is_opengl |= tab_language == Language::Glsl && source.needs_opengl();
            detected.is_shared |= source.has_extension(&["h", "hlsli", "fxh", "cginc", "ush", "inc", "glsli"])
                && project.passes.len() > 1;
            if let Some(host) = HOSTED_DIALECTS.iter().find(|host| host.dialect.language == tab_language) {
                detected.dialect = host.dialect;
            } else {
                (detected.dialect, detected.unsupported_stage) =
                    source.detect_dialect(tab_language, pass.stage.or(options.stage), sources.tabs[tab].span());
            }
            detected.dialect.hlsl_version =
                pass.hlsl_version.or(options.hlsl_version).filter(|_| tab_language == Language::Hlsl);
        }
        detected
    };
    let mut detected_languages: Vec<_> = project.passes.iter().enumerate().map(detect_tab).collect();
    // Ambiguous GLSL 4.50 or later usually targets Vulkan, and all stages of a project target the same API.
    let is_vulkan = detected_languages.iter().any(|detected| detected.dialect.language == Language::Vulkan);
    for (detected, pass) in detected_languages.iter_mut().zip(&project.passes) {
        let Dialect { language, version, .. } = detected.dialect;
        if language == Language::Glsl
            && pass.language.or(options.language).is_none()
            && !is_opengl
            && (is_vulkan || version >= 450)
        {
            detected.dialect.language = Language::Vulkan;
        }
    }
    detected_languages
}

impl LexedSource {
    fn new(name: &str, sources: &Sources, tabs: &[usize]) -> Self {
        let (mut names, mut tokens) = (Names::new(), Vec::new());
        for &tab in tabs {
            tokens.extend(lex(
                sources.tabs[tab],
                Dialect::INTERNAL,
                &mut names,
                &mut Vec::new(),
                &mut DiagnosticSink::new(&[]),
            ));
        }
        let file = name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        Self { tokens, names, file_name_segments: file.rsplit(['.', '_', '-']).map(String::from).collect() }
    }

    pub fn has_any_identifier(&self, identifiers: &[&str]) -> bool {
        identifiers.iter().any(|identifier| self.names.get(identifier).is_some())
    }

    fn resolve_symbol(&self, symbol: Symbol) -> &str {
        self.names.resolve(symbol).unwrap_or_default()
    }

    fn is_identifier(&self, token: &Token, expected: &str) -> bool {
        matches!(token.kind, TokenKind::Identifier(symbol) if self.resolve_symbol(symbol) == expected)
    }

    /// Whether the file name has one of `extensions`. `blur.frag`, `blur.frag.glsl` and `blur_frag.glsl` match `frag`.
    fn has_extension(&self, extensions: &[&str]) -> bool {
        let segment_count = if self.file_name_segments[0] == "glsl" { 2 } else { 1 };
        self.file_name_segments.iter().take(segment_count).any(|segment| extensions.contains(&segment.as_str()))
    }

    fn find_version(&self) -> Option<(u32, bool)> {
        let start = self
            .tokens
            .array_windows()
            .position(|[hash, directive]| hash.is_punctuator(b'#') && self.is_identifier(directive, "version"))?;
        let TokenKind::Number(number) = self.tokens.get(start + 2)?.kind else { return None };
        let version = self.resolve_symbol(number).parse().ok()?;
        Some((version, version == 100 || self.tokens.get(start + 3).is_some_and(|next| self.is_identifier(next, "es"))))
    }

    /// Returns `None` if there is no `void main(`, and `Some(true)` if one is outside every `#if` and is not a macro.
    pub fn find_main(&self) -> Option<bool> {
        let (mut depth, mut result, mut is_macro) = (0, None, false);
        for [first, second, third] in self.tokens.array_windows() {
            if let (true, TokenKind::Identifier(directive)) = (first.is_punctuator(b'#'), second.kind) {
                depth += i32::from(self.resolve_symbol(directive).starts_with("if"))
                    - i32::from(self.resolve_symbol(directive) == "endif");
                is_macro |= self.resolve_symbol(directive) == "define" && self.is_identifier(third, "main");
            } else if self.is_identifier(first, "void")
                && self.is_identifier(second, "main")
                && third.is_punctuator(b'(')
            {
                result = result.max(Some(depth == 0 && !is_macro));
            }
        }
        result
    }

    fn detect_language(&self, kind: PassKind) -> Language {
        let is_semantic = |identifier: &str| {
            identifier.starts_with("SV_")
                || matches!(identifier.trim_end_matches(char::is_numeric), "POSITION" | "COLOR" | "TEXCOORD")
        };
        let follows_colon = |[colon, name]: &[Token; 2]| {
            colon.is_punctuator(b':')
                && matches!(name.kind, TokenKind::Identifier(identifier) if is_semantic(self.resolve_symbol(identifier)))
        };
        let is_hlsl =
            self.tokens.array_windows().any(follows_colon) && !self.has_any_identifier(&["vec2", "vec3", "vec4"]);
        let is_for_reshade = self.has_any_identifier(&["PostProcessVS", "BUFFER_WIDTH", "ReShade"]);
        let is_effect =
            self.has_any_identifier(&["technique"]) && self.has_any_identifier(&["PixelShader", "ComputeShader"]);
        match () {
            () if self.has_any_identifier(&["compile", "technique10", "technique11", "cbuffer", "SamplerState"])
                && is_hlsl
                && !is_for_reshade =>
            {
                Language::Hlsl
            }
            () if is_effect || self.has_extension(&["fx", "fxh"]) => Language::Reshade,
            () if self.has_extension(&["hlsl", "hlsli", "compute", "cginc", "usf", "ush"]) => Language::Hlsl,
            () if self.find_version().is_none() && (is_hlsl || self.has_any_identifier(&["numthreads"])) => {
                Language::Hlsl
            }
            () if let Some(host) = HOSTED_DIALECTS.iter().find(|host| (host.is_detected)(self, kind)) => {
                host.dialect.language
            }
            () if self.has_any_identifier(&[
                "gl_VertexIndex",
                "gl_InstanceIndex",
                "push_constant",
                "constant_id",
                "input_attachment_index",
            ]) =>
            {
                Language::Vulkan
            }
            () if self.tokens.array_windows().any(|[before, identifier, after]| {
                (before.is_punctuator(b'(') || before.is_punctuator(b','))
                    && self.is_identifier(identifier, "set")
                    && after.kind == TokenKind::Assign(None)
            }) =>
            {
                Language::Vulkan
            }
            () => Language::Glsl,
        }
    }

    /// Vulkan has no default uniform block, and no `in` or `out` without a location.
    fn needs_opengl(&self) -> bool {
        let is_opengl_declaration = |window: &[Token]| {
            let is_opaque = matches!(window[2].kind, TokenKind::Identifier(ty) if ["sampler", "image", "texture"].iter().any(|part| self.resolve_symbol(ty).contains(part)));
            let has_no_layout = !window[0].is_punctuator(b')')
                && !window[0].is_punctuator(b'(')
                && !window[0].is_punctuator(b',')
                && window[1].starts_line;
            !window[3].is_punctuator(b'{')
                && ((self.is_identifier(&window[1], "uniform")
                    && !is_opaque
                    && !self.has_any_identifier(&["readonly", "writeonly", "accelerationStructureEXT"]))
                    || (has_no_layout
                        && (self.is_identifier(&window[1], "in") || self.is_identifier(&window[1], "out"))))
        };
        self.has_any_identifier(&["gl_VertexID", "gl_InstanceID", "gl_FragColor"])
            || self.tokens.windows(4).any(is_opengl_declaration)
    }

    fn detect_dialect(
        &self,
        language: Language,
        stage: Option<Stage>,
        tab: Span,
    ) -> (Dialect, Option<(Span, &'static str)>) {
        let stage_extensions = [
            (Stage::Vertex, &["vert", "vs", "vsh", "vertex", "glslv"]),
            (Stage::Fragment, &["frag", "fs", "fsh", "fragment", "glslf"]),
            (Stage::Compute, &["comp", "cs", "csh", "compute", "glslc"]),
        ];
        let file_name_stage = stage_extensions
            .into_iter()
            .find(|(_, extensions)| self.has_extension(*extensions))
            .map(|(stage, _)| stage);
        if language.is_like_hlsl() {
            return (Dialect { language, version: 0, stage, ..Dialect::INTERNAL }, None);
        }
        let unsupported_stage = UNSUPPORTED_STAGES.into_iter().find_map(|(stage_name, extensions, identifiers)| {
            let identifier_span = self
                .tokens
                .iter()
                .find(|token| identifiers.iter().any(|identifier| self.is_identifier(token, identifier)))
                .map(|token| token.location.site);
            identifier_span
                .or(self.has_extension(extensions).then_some(Span { end: tab.start, ..tab }))
                .map(|span| (span, stage_name))
        });
        let inferred_stage = match () {
            () if self.has_any_identifier(&["local_size_x", "local_size_x_id", "gl_GlobalInvocationID"]) => {
                Stage::Compute
            }
            () if self.has_any_identifier(&["gl_Position", "gl_VertexID", "gl_VertexIndex"]) => Stage::Vertex,
            () => Stage::Fragment,
        };
        let (version, is_es) = self.find_version().unwrap_or((0, false));
        (
            Dialect {
                language,
                version,
                is_es,
                stage: stage.or(file_name_stage).or(Some(inferred_stage)),
                ..Dialect::INTERNAL
            },
            unsupported_stage.filter(|_| stage.or(file_name_stage).is_none()),
        )
    }
}
