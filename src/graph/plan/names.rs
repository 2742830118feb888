//! Infers the contents of uniforms and vertex attributes from their names.

use crate::graph::*;
use crate::source::Stage;

/// An identifier split into lowercase words, without prefixes that only indicate the kind of variable.
pub struct NormalizedName(Vec<String>);

impl NormalizedName {
    /// For example, `scene.uMVPMatrix[]` becomes `mvp`.
    pub fn new(name: &str) -> Self {
        let characters: Vec<char> = name.rsplit(['.', ':']).next().unwrap_or_default().chars().collect();
        let mut words = vec![String::new()];
        for (index, character) in characters.iter().enumerate() {
            let is_lower = |index| characters.get(index).is_some_and(|character: &char| character.is_lowercase());
            if !character.is_alphabetic()
                || character.is_uppercase() && (is_lower(index.wrapping_sub(1)) || is_lower(index + 1))
            {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut().filter(|_| character.is_alphabetic()) {
                word.extend(character.to_lowercase());
            }
        }
        words.retain(|word| !matches!(word.as_str(), "" | "matrix" | "mat" | "mtx"));
        // Otherwise "vertex" would match the substring "tex".
        words.iter_mut().for_each(|word| *word = word.replace("vertex", "vert"));
        const PREFIXES: [&str; 14] =
            ["a", "f", "frag", "g", "gl", "i", "in", "m", "s", "u", "uniform", "unity", "v", "vs"];
        while words.len() > 1 && PREFIXES.contains(&words[0].as_str()) {
            words.remove(0);
        }
        Self(words)
    }

    /// Whether the name equals one of the space-separated `names`.
    pub fn equals_any(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.0.concat() == name)
    }

    pub fn contains_any(&self, substrings: &str) -> bool {
        substrings.split(' ').any(|substring| self.0.concat().contains(substring))
    }

    fn has_word(&self, words: &str) -> bool {
        self.0.iter().any(|name_word| words.split(' ').any(|word| word == name_word))
    }
}

const LIGHT_POSITION: [f64; 3] = [2.0, 3.0, 6.0];

/// Returns the value of each member of each resource of a shader in `tab`.
pub fn infer_uniform_values(reflection: &Reflection, tab: usize) -> Vec<Vec<UniformValue>> {
    let infer_members =
        |buffer: &BoundResource| buffer.members.iter().map(|member| infer_value(member, reflection, tab)).collect();
    let mut values: Vec<Vec<_>> = reflection.resources.iter().map(infer_members).collect();
    if reflection.stage == Stage::Vertex {
        fill_transform_gaps(values.iter_mut().flatten().filter_map(|value| match value {
            UniformValue::Transform { transform, .. } => Some(transform),
            _ => None,
        }));
    }
    values
}

fn infer_value(member: &Member, reflection: &Reflection, tab: usize) -> UniformValue {
    if let Some(source) = find_annotation(&member.annotations, "source").filter(|source| !source.text.is_empty()) {
        let default = get_device_default(&source.text, member);
        return default.map_or_else(|| UniformValue::EffectSource(source.text.clone()), UniformValue::Default);
    }
    let name = NormalizedName::new(&member.name);
    // An annotated uniform is intended to be set by a control.
    let builtin = member.annotations.is_empty().then(|| infer_builtin_input(&name, member, reflection, tab)).flatten();
    builtin.unwrap_or_else(|| match member.default.is_empty() {
        true => UniformValue::Default(infer_default_value(&name, member)),
        false => UniformValue::Default(member.default.clone()),
    })
}

/// Returns the initial value of a ReShade `source` whose input device hosts lack, which is therefore a parameter.
fn get_device_default(source: &str, member: &Member) -> Option<Vec<f64>> {
    let get_number = |name| get_annotation_number(&member.annotations, name).unwrap_or(0.0);
    let first = match source {
        "mousewheel" if get_number("min") != get_number("max") => get_number("min").max(0.0).min(get_number("max")),
        "mousewheel" => 0.0,
        "mousebutton" if get_number("keycode") != 0.0 => 0.0,
        _ => return None,
    };
    Some([first, 0.0, 0.0, 0.0].into_iter().take(member.components as usize).collect())
}

fn infer_builtin_input(
    name: &NormalizedName,
    member: &Member,
    reflection: &Reflection,
    tab: usize,
) -> Option<UniformValue> {
    let is_scalar = member.components == 1;
    let has_no_default = member.default.is_empty();
    Some(match () {
        () if member.columns > 1 => {
            let mut transform = infer_transform(name).filter(|_| has_no_default && member.columns > 2)?;
            transform.is_transposed ^= reflection.vector_first;
            UniformValue::Transform { transform, language: reflection.get_clip_space_language() }
        }
        () if name.equals_any("channelresolution") => UniformValue::ChannelResolutions { tab },
        () if name.equals_any("channeltime") => UniformValue::ChannelTimes { tab },
        () if !member.arrays.is_empty() => return None,
        () if member.name == "_Time" && member.components == 4 => UniformValue::UnityTime,
        () if name.equals_any("time utime globaltime totaltime elapsedtime currenttime elapsed seconds timer") => {
            UniformValue::Time
        }
        () if name.equals_any("timedelta deltatime dt deltat frametime timestep") => UniformValue::TimeDelta,
        () if name.equals_any("framerate fps") => UniformValue::FrameRate,
        () if name.equals_any("frame framecount frameindex framenumber framecounter") => UniformValue::Frame,
        () if name.equals_any("date") => UniformValue::Date,
        () if name.equals_any("samplerate") => UniformValue::SampleRate,
        () if name.equals_any("mouse mousepos mouseposition") => UniformValue::Mouse,
        () if !has_no_default => return None,
        () if !is_scalar
            && (name.contains_any("texelsize pixelsize")
                || name.contains_any("inv rcp") && name.contains_any("size dim resolution")) =>
        {
            UniformValue::TexelSize
        }
        () if !is_scalar
            && (name.contains_any("resolution screensize screenparams viewportsize")
                || name.equals_any(
                    "size res dimensions imagesize texturesize outputsize rendersize windowsize viewport",
                )) =>
        {
            UniformValue::Resolution
        }
        () if !is_scalar => return None,
        () if name.equals_any("width screenwidth imagewidth texturewidth resolution") => UniformValue::Resolution,
        () if name.equals_any("height screenheight imageheight textureheight targetheight") => UniformValue::Height,
        () if name.equals_any("aspect aspectratio") => UniformValue::Aspect,
        () if member.scalar != "float"
            && name.equals_any("n count length size elementcount numelements particlecount numparticles") =>
        {
            UniformValue::ElementCount
        }
        () => return None,
    })
}

fn infer_transform(name: &NormalizedName) -> Option<Transform> {
    if name.contains_any("light shadow bone joint tex uv color colour") {
        return None;
    }
    const SPACES: [&str; 4] = ["object model local", "world", "view camera eye", "clip proj screen"];
    let find_space =
        |words: &[String]| SPACES.iter().position(|parts| NormalizedName(words.to_vec()).contains_any(parts));
    if let Some(separator_index) = name.0.iter().position(|word| word == "to") {
        let (from, to) = (find_space(&name.0[..separator_index])?, find_space(&name.0[separator_index + 1..])?);
        return Some(Transform { from, to, is_transposed: false });
    }
    // The model only rotates and the view only translates, so the model matrix transforms normals in both spaces.
    if name.contains_any("normal") || name.equals_any("n") {
        return Some(Transform { from: 0, to: 1, is_transposed: false });
    }
    let steps = [
        name.contains_any("model world object") || name.has_word("m w mv wv mvp wvp"),
        name.contains_any("view camera") || name.has_word("v mv wv vp pv mvp wvp"),
        name.contains_any("proj persp") || name.has_word("p vp pv mvp wvp"),
    ];
    let is_full_transform = name.0.is_empty() || name.equals_any("u transform transformation");
    let steps = if is_full_transform { [true; 3] } else { steps };
    let (from, to) = (steps.iter().position(|step| *step)?, steps.iter().rposition(|step| *step)? + 1);
    let (from, to) = if name.contains_any("inv") || name.has_word("it") { (to, from) } else { (from, to) };
    Some(Transform { from, to, is_transposed: name.contains_any("transpose") || name.has_word("it") })
}

/// Many programs fold the view matrix into the model matrix, or the reverse. If no matrix of a vertex shader covers
/// one of those steps, this extends an adjacent matrix to cover it.
fn fill_transform_gaps<'a>(transforms: impl Iterator<Item = &'a mut Transform>) {
    let mut transforms: Vec<_> = transforms.filter(|transform| transform.from < transform.to).collect();
    let is_projected = transforms.iter().any(|it| it.to == CLIP_SPACE);
    for step in [1, 0] {
        if is_projected && !transforms.iter().any(|it| (it.from..it.to).contains(&step)) {
            let has_earlier = transforms.iter().any(|it| it.to == step);
            for transform in &mut transforms {
                transform.to += usize::from(transform.to == step);
                transform.from -= usize::from(transform.from == step + 1 && !has_earlier);
            }
        }
    }
}

/// Returns a default value with which most shaders produce a visible image.
fn infer_default_value(name: &NormalizedName, member: &Member) -> Vec<f64> {
    let components = member.components as usize;
    if member.columns > 1 {
        return member.create_identity_matrix();
    }
    let point = |[x, y, z]: [f64; 3], w| [x, y, z, w];
    let is_light = member.name.to_lowercase().contains("light") || name.contains_any("sun");
    let value = match () {
        () if !member.annotations.is_empty() => [0.0; 4],
        () if member.scalar != "float" => [f64::from(name.contains_any("numlights lightcount")); 4],
        () if member.name.ends_with("_ST") => [1.0, 1.0, 0.0, 0.0],
        () if components > 2 && is_light && name.contains_any("dir") => point(LIGHT_POSITION.map(|component| component / 7.0), 0.0),
        () if components > 2 && is_light && name.contains_any("pos") => point(LIGHT_POSITION, 1.0),
        () if components > 2 && name.contains_any("camerapos campos eyepos viewpos") || name.equals_any("eye camera") => point(CAMERA_POSITION, 1.0),
        () if name.contains_any("ambient") => [0.2, 0.2, 0.2, 1.0],
        () if name.contains_any("emissi fog") => [0.0; 4],
        () if name.contains_any("shininess specularpower") => [32.0; 4],
        () if name.contains_any("gamma") => [2.2; 4],
        () if name.contains_any("roughness") => [0.5; 4],
        () if name.contains_any("color colour tint diffuse albedo specular scale intensity strength exposure alpha opacity zoom speed constant") => [1.0; 4],
        () => [0.0; 4],
    };
    value[..components.min(4)].into()
}

/// Infers the attribute of `input`. `is_varying` is true for a fragment shader input, whose semantic is usually
/// `TEXCOORD` regardless of its contents.
pub fn infer_attribute(input: &Varying, is_varying: bool) -> Attribute {
    let infer_from_name = |name: &str| {
        let name = NormalizedName::new(name);
        Some(match () {
            () if name.contains_any("weight") => Attribute::Constant([1.0, 0.0, 0.0, 0.0]),
            () if name.contains_any("joint bone indices index offset") => Attribute::Constant([0.0; 4]),
            () if name.contains_any("instance model matrix transform")
                && input.components == 4
                && !name.contains_any("col pos") =>
            {
                let digit = input.name.chars().rev().find_map(|character| character.to_digit(10));
                Attribute::Constant([0, 1, 2, 3].map(|row| f32::from(Some(row) == digit)))
            }
            () if name.contains_any("scale size") => Attribute::Constant([1.0; 4]),
            () if name.contains_any("instance") && !name.contains_any("col") => {
                Attribute::Constant([0.0, 0.0, 0.0, 1.0])
            }
            () if name.contains_any("bitangent binormal") => Attribute::Bitangent,
            () if name.contains_any("tangent") => Attribute::Tangent,
            () if name.contains_any("norm nrm") || name.equals_any("n") => Attribute::Normal,
            () if name.contains_any("uv tex") || name.equals_any("st tc") => Attribute::Uv,
            () if name.contains_any("col") => Attribute::Color,
            () if name.contains_any("pos") || name.equals_any("vert p") => Attribute::Position,
            () if name.contains_any("coord") && is_varying => Attribute::Uv,
            () if name.contains_any("vec dir") && is_varying => Attribute::Normal,
            () => return None,
        })
    };
    let mut names = [input.semantic.as_deref().unwrap_or_default(), &input.name];
    if is_varying || names[0].starts_with("TEXCOORD") && input.components > 2 {
        names.reverse();
    }
    names.into_iter().find_map(infer_from_name).unwrap_or(match input.components {
        _ if input.scalar != "float" => Attribute::Constant([0.0; 4]),
        _ if input.location == Some(0) && !is_varying => Attribute::Position,
        1 => Attribute::Constant([1.0; 4]),
        2 => Attribute::Uv,
        3 => Attribute::Normal,
        _ => Attribute::Color,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_transform_step_is_merged_into_adjacent_matrix() {
        let create_chain = |steps: &[[usize; 2]]| {
            Vec::from_iter(steps.iter().map(|&[from, to]| Transform { from, to, is_transposed: false }))
        };
        let cases: [[&[_]; 2]; 4] = [
            [&[[0, 1], [2, 3]], &[[0, 2], [2, 3]]],
            [&[[1, 2], [2, 3]], &[[0, 2], [2, 3]]],
            [&[[2, 3]], &[[0, 3]]],
            [&[[0, 1]], &[[0, 1]]],
        ];
        for [mut actual, expected] in cases.map(|case| case.map(create_chain)) {
            fill_transform_gaps(actual.iter_mut());
            assert_eq!(actual, expected);
        }
    }

    #[test]
    fn common_matrix_names_are_recognized() {
        for (names, from, to) in [
            (
                "uMVPMatrix u_mvp gWorldViewProj gl_ModelViewProjectionMatrix UNITY_MATRIX_MVP u_matrix ObjectToClip",
                0,
                3,
            ),
            ("model ubo.model mMatrix World unity_ObjectToWorld normalMatrix uNMatrix", 0, 1),
            ("uMVMatrix modelViewMatrix g_mWorldView", 0, 2),
            ("view V m_view uVMatrix", 1, 2),
            ("unity_MatrixVP viewProj", 1, 3),
            ("uPMatrix projection proj", 2, 3),
            ("invViewProj", 3, 1),
            ("unity_WorldToObject", 1, 0),
        ] {
            for name in names.split(' ') {
                assert_eq!(
                    infer_transform(&NormalizedName::new(name)),
                    Some(Transform { from, to, is_transposed: false }),
                    "{name}"
                );
            }
        }
        assert_eq!(infer_transform(&NormalizedName::new("lightViewProj")), None);
    }
}
