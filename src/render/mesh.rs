//! The built-in meshes, the shader stages that complete a draw of one, and the camera.

use std::f32::consts::{PI, TAU};

use super::members::encode_scalar;
use crate::graph::{Attribute, CAMERA_POSITION, Transform, Varying, VertexLayout};
use crate::project::share::Mesh;
use crate::source::Language;

/// The byte size of each vertex attribute: four components, of which the shader may declare fewer.
pub const ATTRIBUTE_SIZE: u64 = 16;

/// A fragment shader that shades triangles by their depth gradient.
pub const SLOPE_SHADER: &str = "@fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let normal = normalize(vec3f(dpdx(position.w), dpdy(position.w), 0.002 * position.w * position.w));
    return vec4f(0.6 + 0.4 * normal, 1.0);
}";

type Vector = [f32; 3];

#[derive(Clone, Copy)]
pub struct Vertex {
    position: Vector,
    normal: Vector,
    tangent: Vector,
    /// The origin is the bottom left.
    uv: [f32; 2],
}

fn cross(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

/// Returns the triangle list of `mesh`, with counterclockwise winding as seen from outside.
pub fn generate_vertices(mesh: Mesh) -> Vec<Vertex> {
    let square = |normal: Vector, tangent: Vector, side: f32, depth: f32| {
        let up = cross(normal, tangent);
        tessellate_surface([1, 1], |[u, v]| {
            let coordinate =
                |axis: usize| side * ((u - 0.5) * tangent[axis] + (v - 0.5) * up[axis]) + depth * normal[axis];
            ([0, 1, 2].map(coordinate), normal, tangent)
        })
    };
    // Revolves a circle of `radius`, whose center is `major_radius` from the y axis, around that axis.
    let revolve = |major_radius: f32, radius: f32, arc: f32| {
        tessellate_surface([48, 24], |[u, v]| {
            let ((sin, cos), (sin_latitude, cos_latitude)) = ((TAU * (u - 0.5)).sin_cos(), (arc * (v - 0.5)).sin_cos());
            let distance = major_radius + radius * cos_latitude;
            (
                [distance * sin, radius * sin_latitude, distance * cos],
                [cos_latitude * sin, sin_latitude, cos_latitude * cos],
                [cos, 0.0, -sin],
            )
        })
    };
    match mesh {
        Mesh::Square => square([0.0, 0.0, 1.0], [1.0, 0.0, 0.0], 2.0, 0.0),
        Mesh::Sphere => revolve(0.0, 1.0, PI),
        Mesh::Torus => revolve(0.8, 0.35, TAU),
        Mesh::Cube => (0..6)
            .flat_map(|face| {
                let (axis, sign) = (face / 2, if face % 2 == 0 { 1.0 } else { -1.0 });
                let normal = [0, 1, 2].map(|component| if component == axis { sign } else { 0.0 });
                square(normal, if axis == 1 { [1.0, 0.0, 0.0] } else { cross([0.0, 1.0, 0.0], normal) }, 1.4, 0.7)
            })
            .collect(),
    }
}

/// Tessellates a parametric surface. `evaluate` maps UV coordinates to a position, a normal and a tangent.
fn tessellate_surface(
    [column_count, row_count]: [u16; 2],
    evaluate: impl Fn([f32; 2]) -> (Vector, Vector, Vector),
) -> Vec<Vertex> {
    let corners = |cell: u16| {
        [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]]
            .map(|[x, y]| [cell % column_count + x, cell / column_count + y])
    };
    let vertex = |[x, y]: [u16; 2]| {
        let uv = [f32::from(x) / f32::from(column_count), f32::from(y) / f32::from(row_count)];
        let (position, normal, tangent) = evaluate(uv);
        Vertex { position, normal, tangent, uv }
    };
    (0..column_count * row_count).flat_map(corners).map(vertex).collect()
}

impl Vertex {
    /// Returns the value of `attribute`. Only OpenGL has its texture origin at the bottom.
    fn get_attribute(self, attribute: Attribute, language: Language) -> [f32; 4] {
        let extend = |[x, y, z]: Vector, w| [x, y, z, w];
        let [u, v] = self.uv;
        match attribute {
            Attribute::Position => extend(self.position, 1.0),
            Attribute::Normal => extend(self.normal, 0.0),
            Attribute::Tangent => extend(self.tangent, 1.0),
            Attribute::Bitangent => extend(cross(self.normal, self.tangent), 0.0),
            Attribute::Uv => [u, if language == Language::Glsl { v } else { 1.0 - v }, 0.0, 1.0],
            Attribute::Color => extend(self.position.map(|component| (0.7 + 0.3 * component).min(1.0)), 1.0),
            Attribute::Constant(value) => value,
        }
    }
}

/// Returns the contents of a vertex buffer with `layout`.
pub fn encode_vertices(vertices: &[Vertex], layout: &VertexLayout) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut vertex in vertices.iter().copied() {
        vertex.position[1] *= if layout.flips_y { -1.0 } else { 1.0 };
        for (input, attribute) in &layout.attributes {
            let components = vertex.get_attribute(*attribute, layout.language);
            bytes.extend(components.iter().flat_map(|&it| encode_scalar(&input.scalar, it.into()).to_le_bytes()));
        }
    }
    bytes
}

/// Returns the WGSL scalar type of `input`, and its format in a vertex buffer.
fn get_attribute_type(input: &Varying) -> (&'static str, wgpu::VertexFormat) {
    match input.scalar.as_str() {
        "float" => ("f32", wgpu::VertexFormat::Float32x4),
        "int" => ("i32", wgpu::VertexFormat::Sint32x4),
        _ => ("u32", wgpu::VertexFormat::Uint32x4),
    }
}

pub fn list_vertex_attributes(layout: &VertexLayout) -> Vec<wgpu::VertexAttribute> {
    let create_attribute = |(index, (input, _)): (u64, &(Varying, _))| wgpu::VertexAttribute {
        format: get_attribute_type(input).1,
        offset: index * ATTRIBUTE_SIZE,
        shader_location: input.location.unwrap_or(0),
    };
    (0..).zip(&layout.attributes).map(create_attribute).collect()
}

/// Generates the vertex shader of `Geometry::Quad`.
pub fn generate_quad_shader(layout: &VertexLayout) -> String {
    let [mut fields, mut parameters, mut values]: [String; 3] = Default::default();
    for (input, _) in &layout.attributes {
        let (location, (scalar, _)) = (input.location.unwrap_or(0), get_attribute_type(input));
        let interpolation = match (&input.interpolation[..], &input.sampling) {
            ("perspective", None) => String::new(),
            (interpolation, None) => format!("@interpolate({interpolation})"),
            (interpolation, Some(sampling)) => format!("@interpolate({interpolation}, {sampling})"),
        };
        let ty = if input.components == 1 { scalar.into() } else { format!("vec{}<{scalar}>", input.components) };
        fields += &format!(", @location({location}) {interpolation} v{location}: {ty}");
        parameters += &format!(", @location({location}) v{location}: {ty}");
        values += &format!(", v{location}");
    }
    format!(
        "struct Out {{ @builtin(position) position: vec4f{fields} }}\n\
         @vertex fn main(@builtin(vertex_index) index: u32{parameters}) -> Out {{\n\
         let corner = vec2f((vec2u(22, 52) >> vec2u(index)) & vec2u(1));\n\
         return Out(vec4f(2.0 * corner - 1.0, 0.5, 1.0){values});\n}}"
    )
}

/// Column-major.
type Matrix = [[f64; 4]; 4];

const IDENTITY: Matrix = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];

fn multiply(a: Matrix, b: Matrix) -> Matrix {
    b.map(|column| [0, 1, 2, 3].map(|row| (0..4).map(|inner| a[inner][row] * column[inner]).sum()))
}

fn transpose(matrix: Matrix) -> Matrix {
    [0, 1, 2, 3].map(|row| matrix.map(|column| column[row]))
}

pub struct Camera {
    /// The model's rotation around the y axis and then around the x axis, in radians.
    pub rotation: [f64; 2],
    pub aspect: f64,
}

impl Camera {
    /// Returns the model, view or projection matrix, for `from` = 0, 1 or 2, and its inverse.
    fn compute_step_matrices(&self, from: usize, language: Language) -> [Matrix; 2] {
        let [x, y, z, w] = IDENTITY;
        match from {
            0 => {
                let [(sin, cos), (sin_pitch, cos_pitch)] = self.rotation.map(f64::sin_cos);
                let around_y = [[cos, 0.0, -sin, 0.0], y, [sin, 0.0, cos, 0.0], w];
                let model =
                    multiply([x, [0.0, cos_pitch, sin_pitch, 0.0], [0.0, -sin_pitch, cos_pitch, 0.0], w], around_y);
                [model, transpose(model)]
            }
            1 => [-CAMERA_POSITION[2], CAMERA_POSITION[2]].map(|offset| [x, y, z, [0.0, 0.0, offset, 1.0]]),
            _ => {
                let (near, far, zoom) = (0.1, 100.0, 2.4 * self.aspect.min(1.0));
                let (scale_x, scale_y) = (zoom / self.aspect, if language == Language::Vulkan { -zoom } else { zoom });
                let near_depth = if language == Language::Glsl { -1.0 } else { 0.0 };
                let depth_scale = (far - near_depth * near) / (near - far);
                let offset = near * (near_depth + depth_scale);
                let scaled = |column: [f64; 4], factor: f64| column.map(|component| component * factor);
                [
                    [scaled(x, scale_x), scaled(y, scale_y), [0.0, 0.0, depth_scale, -1.0], scaled(z, offset)],
                    [
                        scaled(x, 1.0 / scale_x),
                        scaled(y, 1.0 / scale_y),
                        scaled(w, 1.0 / offset),
                        [0.0, 0.0, -1.0, depth_scale / offset],
                    ],
                ]
            }
        }
    }

    pub fn compute_matrix(&self, Transform { from, to, is_transposed }: Transform, language: Language) -> Matrix {
        let forwards = (from..to).map(|space| self.compute_step_matrices(space, language)[0]);
        let backwards = (to..from).rev().map(|space| self.compute_step_matrices(space, language)[1]);
        let matrix = forwards.chain(backwards).fold(IDENTITY, |accumulated, step| multiply(step, accumulated));
        if is_transposed { transpose(matrix) } else { matrix }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transform_times_inverse_is_identity() {
        let camera = Camera { rotation: [0.3, 1.1], aspect: 1.5 };
        for language in [Language::Glsl, Language::Vulkan, Language::Hlsl] {
            let matrix = |from, to| camera.compute_matrix(Transform { from, to, is_transposed: false }, language);
            let round_trip = multiply(matrix(3, 0), matrix(0, 3));
            assert!(round_trip.as_flattened().iter().zip(IDENTITY.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-9));
        }
    }

    #[test]
    fn triangles_face_outwards() {
        for mesh in [Mesh::Square, Mesh::Cube, Mesh::Sphere, Mesh::Torus] {
            for [a, b, c] in generate_vertices(mesh).as_chunks().0 {
                let [first, second] = [b, c].map(|end| [0, 1, 2].map(|axis| end.position[axis] - a.position[axis]));
                let facing: f32 = cross(first, second).iter().zip(a.normal).map(|(x, y)| x * y).sum();
                assert!(facing > -1e-6, "{mesh:?}");
            }
        }
    }
}
