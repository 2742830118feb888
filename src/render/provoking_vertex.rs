//! Makes a flat varying come from the vertex that the source language specifies.
//!
//! OpenGL takes it from the last vertex of a primitive; Direct3D, Vulkan, Metal and WebGPU take it from the first.
//! Where the language and the device differ, an index buffer rotates each primitive, which keeps its winding and each
//! vertex's index.

use wgpu::PrimitiveTopology::{self, *};

use super::Gpu;
use crate::graph::ProvokingVertex;

/// A draw of more indices than this fails the device's validation.
const MAX_INDEX_COUNT: usize = 1 << 26;

/// How a draw's primitives are indexed.
#[derive(Clone, Copy, PartialEq)]
pub struct PrimitiveRotation {
    source_topology: PrimitiveTopology,
    moves_last_to_first: bool,
}

impl PrimitiveRotation {
    /// Returns `None` if the draw needs no index buffer.
    pub fn new(gpu: &Gpu, vertex: ProvokingVertex, source_topology: PrimitiveTopology) -> Option<Self> {
        let source_uses_last = vertex == ProvokingVertex::Last;
        (source_topology != PointList && source_uses_last != gpu.is_opengl)
            .then_some(Self { source_topology, moves_last_to_first: source_uses_last })
    }

    /// A strip becomes a list, because its primitives share vertices.
    pub fn get_topology(self) -> PrimitiveTopology {
        if matches!(self.source_topology, LineList | LineStrip) { LineList } else { TriangleList }
    }

    fn get_corner_count(self) -> u32 {
        if self.get_topology() == LineList { 2 } else { 3 }
    }

    pub fn count_indices(self, vertex_count: u32) -> u32 {
        let corner_count = self.get_corner_count();
        let primitive_count = match self.source_topology.is_strip() {
            true => vertex_count.saturating_sub(corner_count - 1),
            false => vertex_count / corner_count,
        };
        primitive_count.saturating_mul(corner_count)
    }

    pub fn build_indices(self, vertex_count: u32) -> impl Iterator<Item = u32> {
        let corner_count = self.get_corner_count();
        let shift = if self.moves_last_to_first { corner_count - 1 } else { 1 };
        (0..self.count_indices(vertex_count)).take(MAX_INDEX_COUNT).map(move |index| {
            let (primitive, corner) = (index / corner_count, (index + shift) % corner_count);
            // Every other triangle of a strip swaps its two non-provoking vertices, to keep its winding.
            let swapped = if self.moves_last_to_first { [1, 0, 2] } else { [0, 2, 1] };
            match self.source_topology {
                TriangleStrip if primitive % 2 == 1 => primitive + swapped[corner as usize],
                TriangleStrip | LineStrip => primitive + corner,
                _ => primitive * corner_count + corner,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_topology_keeps_its_primitives_and_their_winding() {
        let cases: [(_, _, &[u32]); 7] = [
            (TriangleList, true, &[2, 0, 1]),
            (TriangleList, false, &[1, 2, 0]),
            (TriangleStrip, true, &[2, 0, 1, 3, 2, 1]),
            (TriangleStrip, false, &[1, 2, 0, 3, 2, 1]),
            (LineList, true, &[1, 0, 3, 2]),
            (LineList, false, &[1, 0, 3, 2]),
            (LineStrip, false, &[1, 0, 2, 1, 3, 2]),
        ];
        for (source_topology, moves_last_to_first, expected) in cases {
            let rotation = PrimitiveRotation { source_topology, moves_last_to_first };
            assert_eq!(rotation.build_indices(4).collect::<Vec<_>>(), expected, "{source_topology:?}");
        }
    }
}
