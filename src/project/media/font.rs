//! A font atlas with the layout of Shadertoy's, generated from original stroke data.

use super::{Pixels, quantize_unorm8};

/// The glyphs from space to `~`, separated by `|`. A glyph is a list of polylines separated by spaces. Each point is
/// two digits: x from 0 to 4, then y from 0 to 8, with the baseline at 2.
pub const STROKES: &str = "\
    |2824 2222|1817 3837|1713 3733 0646 0444|4717061535443303 2822|0248 0818170708 3343423233|\
    4216172837360403122244|2827|38262432|18262412|2723 0644 0446|2723 0545|2211|0545|2222|0248|\
    183847433212030718 1436|172822 1232|07183847460242|07183847463525 354443321203|32380444|480806364543321203|\
    38180703123243443505|084812|15060718384746351504031232434435|12324347381807061545|2525 2222|2525 2211|470543|\
    0646 0444|074503|07183847462524 2222|4212030718384744242646|022842 1434|02083847463505 3544433202|\
    4738180703123243|02083847433202|48080242 0535|480802 0535|47381807031232434525|0802 4842 0545|1838 2822 1232|\
    4843321203|0802 4804 1542|080242|0208254842|02084248|183847433212030718|02083847463505|\
    183847433212030718 2441|02083847463505 2542|473818070615354443321203|0848 2822|080312324348|082248|\
    0812253248|0842 0248|082548 2522|08480242|38181232|0842|18383212|062846|0141|1827|16364542 441403123243|\
    0802 0516364543321203|4536160503123243|4842 4536160503123243|044445361605031232|48382722 1646|\
    46413010 4536160503123243|0802 0516364542|162622 1232 2828|2636312010 3838|0802 3603 1442|18282332|\
    0602 05162522 25364542|0602 0516364542|163645433212030516|0600 0516364543321203|4640 4536160503123243|\
    0602 04263645|4616051434433202|1813223243 0636|0603123243 4642|062246|0612253246|0642 0246|0622 461000|\
    06460242|38272615242332|2821|18272635242312|05163445";

const CELL_SIZE: u32 = 64;
const HALF_STROKE_WIDTH: f32 = 2.6;

type Point = [f32; 2];

/// 1024², 16×16 cells by character code from the top left. Red is coverage; alpha is 0.5 plus the signed distance
/// to the outline, in cells; green and blue are the direction away from the nearest stroke, centred on 0.5.
/// Codes outside ASCII are blank.
pub fn atlas() -> Pixels {
    let glyphs: Vec<_> = STROKES.split('|').map(parse_segments).collect();
    Pixels::generate([16 * CELL_SIZE, 16 * CELL_SIZE, 1], 4, |x, y, _| {
        let code = y / CELL_SIZE * 16 + x / CELL_SIZE;
        let point = [x, y].map(|at| (at % CELL_SIZE) as f32 + 0.5);
        let offsets = glyphs
            .get(code.wrapping_sub(32) as usize)
            .into_iter()
            .flatten()
            .map(|ends| compute_segment_offset(point, ends));
        let Some(nearest) = offsets.min_by(|a, b| dot(*a, *a).total_cmp(&dot(*b, *b))) else {
            return [0, 128, 128, 255];
        };
        let length = dot(nearest, nearest).sqrt();
        let [across, down] = nearest.map(|part| quantize_unorm8(0.5 + 0.5 * part / length.max(1e-3)));
        let distance = length - HALF_STROKE_WIDTH;
        [quantize_unorm8(0.5 - distance), across, down, quantize_unorm8(0.5 + distance / CELL_SIZE as f32)]
    })
}

/// Parses `glyph` into line segments, in texels of the cell with y down.
fn parse_segments(glyph: &str) -> Vec<[Point; 2]> {
    let point = |digits: &[u8]| [21.0 + 5.5 * f32::from(digits[0] - b'0'), 59.0 - 5.75 * f32::from(digits[1] - b'0')];
    let ends = glyph.split(' ').flat_map(|line| line.as_bytes().windows(4).step_by(2));
    ends.map(|digits| [point(digits), point(&digits[2..])]).collect()
}

fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

/// Returns the vector from the nearest point on the segment to `point`.
fn compute_segment_offset(point: Point, [start, end]: &[Point; 2]) -> Point {
    let [to_point, direction] = [point, *end].map(|at| [at[0] - start[0], at[1] - start[1]]);
    let fraction = (dot(to_point, direction) / dot(direction, direction).max(1e-3)).clamp(0.0, 1.0);
    [to_point[0] - fraction * direction[0], to_point[1] - fraction * direction[1]]
}
