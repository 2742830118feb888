//! The values that ReShade gives a uniform with a `source` annotation.

use super::Frame;
use super::executor::Executor;
use crate::graph::{Annotation, Member, find_annotation, get_annotation_number};
use crate::project::media;

/// The largest value of `rand` in the C library that ReShade is built with.
const RAND_MAX: f64 = 32767.0;
/// The minimum speed of `pingpong`, in units per second.
const MIN_PING_PONG_SPEED: f64 = 0.05;

/// The mouse as ReShade reports it. Positions are whole pixels of the back buffer, from the top left.
#[derive(Clone, Copy, Default)]
pub struct MouseState {
    /// `None` before the first frame.
    position: Option<[f64; 2]>,
    delta: [f64; 2],
    /// The left button: held, pressed in this frame, and toggled.
    button: [bool; 3],
}

impl MouseState {
    /// Returns the state in the next frame. `frame.mouse` is in pixels of `view_size`, from the bottom left.
    pub fn advance(self, frame: &Frame, view_size: [u32; 2], back_buffer_size: [u32; 2]) -> Self {
        let [x, y, press_x, _] = frame.mouse.unwrap_or_default().map(f64::from);
        let scale = |value: f64, axis: usize| {
            ((value + 0.5) * f64::from(back_buffer_size[axis]) / f64::from(view_size[axis])).floor()
        };
        let position = [scale(x, 0), scale(f64::from(view_size[1]) - 1.0 - y, 1)];
        let previous = self.position.unwrap_or(position);
        let ([was_held, _, was_toggled], is_held) = (self.button, press_x > 0.0);
        let is_pressed = is_held && !was_held;
        Self {
            position: Some(position),
            delta: [position[0] - previous[0], position[1] - previous[1]],
            button: [is_held, is_pressed, was_toggled != is_pressed],
        }
    }
}

/// Returns 0 for held, 1 for pressed in this frame, and 2 for toggled, like the rows of `Keyboard`.
fn get_button_mode(annotations: &[Annotation]) -> usize {
    let mode = find_annotation(annotations, "mode").map_or("", |mode| &mode.text);
    let is_toggle =
        mode == "toggle" || get_annotation_number(annotations, "toggle").is_some_and(|toggle| toggle != 0.0);
    if is_toggle { 2 } else { usize::from(mode == "press") }
}

/// The motion of `pingpong` toward one end of its range. Within `smoothing` of the end, the speed falls by one for
/// each unit of distance, down to the minimum. ReShade integrates this frame by frame, and this is its closed form.
struct PingPongLeg {
    full_speed: f64,
    final_speed: f64,
    /// The distances from the end at which the speed starts and stops falling.
    braking_start: f64,
    braking_end: f64,
}

impl PingPongLeg {
    fn new(step: f64, smoothing: f64) -> Self {
        let (full_speed, braking_start) = (step.max(MIN_PING_PONG_SPEED), smoothing.max(0.0));
        let final_speed = (full_speed - braking_start).max(MIN_PING_PONG_SPEED);
        Self { full_speed, final_speed, braking_start, braking_end: braking_start - (full_speed - final_speed) }
    }

    /// Returns the time in seconds to reach the end from `distance`.
    fn compute_duration(&self, distance: f64) -> f64 {
        let braking_distance = (distance.min(self.braking_start) - self.braking_end).max(0.0);
        distance.min(self.braking_end) / self.final_speed
            + (braking_distance / self.final_speed).ln_1p()
            + (distance - self.braking_start).max(0.0) / self.full_speed
    }

    /// The inverse of `compute_duration`.
    fn compute_distance(&self, duration: f64) -> f64 {
        let [end_time, start_time] = [self.braking_end, self.braking_start].map(|it| self.compute_duration(it));
        duration.min(end_time) * self.final_speed
            + (duration.min(start_time) - end_time).max(0.0).exp_m1() * self.final_speed
            + (duration - start_time).max(0.0) * self.full_speed
    }
}

/// Returns the value and its direction at `time`. It starts at 0, rising. A random step is replaced by its mean.
fn compute_ping_pong(annotations: &[Annotation], time: f64) -> [f64; 2] {
    let get_number = |name, default| get_annotation_number(annotations, name).unwrap_or(default);
    let step = match find_annotation(annotations, "step").map_or(&[][..], |step| &step.numbers) {
        &[low, high, ..] if high != 0.0 => low.midpoint(high),
        _ => get_number("step", 0.0),
    };
    let (min, max) = (get_number("min", 0.0), get_number("max", 1.0));
    let leg = PingPongLeg::new(step, get_number("smoothing", 0.0));
    let (first_duration, duration) = (leg.compute_duration(max.max(0.0)), leg.compute_duration((max - min).max(0.0)));
    if time < first_duration {
        return [max - leg.compute_distance(first_duration - time), 1.0];
    }
    match (time - first_duration).rem_euclid(2.0 * duration) {
        phase if phase < duration => [min + leg.compute_distance(duration - phase), -1.0],
        phase if phase >= duration => [max - leg.compute_distance(2.0 * duration - phase), 1.0],
        _ => [max, -1.0],
    }
}

impl Executor<'_> {
    /// Returns one value for each scalar of `member`. Those that `source` does not set are zero.
    pub fn compute_effect_source(&self, source: &str, member: &Member) -> Vec<f64> {
        let Frame { frame, time, time_delta, date, .. } = *self.frame;
        let annotations = &member.annotations[..];
        let mut values = match source {
            "timer" => vec![f64::from(1000.0 * time).floor()],
            "frametime" => vec![1000.0 * f64::from(time_delta)],
            "framecount" if member.scalar == "bool" => vec![f64::from(frame % 2 == 0)],
            "framecount" => vec![frame.into()],
            "date" => {
                let [year, month, day, seconds] = date.unwrap_or_default().map(f64::from);
                vec![year, month + 1.0, day, seconds.floor()]
            }
            "random" => {
                let [min, max] = [("min", 0.0), ("max", RAND_MAX)]
                    .map(|(name, default)| get_annotation_number(annotations, name).unwrap_or(default).trunc());
                let random = (f64::from(media::hash_to_unit_float(frame as u32 ^ member.offset << 20))
                    * (RAND_MAX + 1.0))
                    .floor();
                vec![min + random % ((max - min).abs() + 1.0)]
            }
            "pingpong" => compute_ping_pong(annotations, time.into()).into(),
            "mousepoint" => self.resources.mouse.position.unwrap_or_default().into(),
            "mousedelta" => self.resources.mouse.delta.into(),
            "mousebutton" => vec![self.resources.mouse.button[get_button_mode(annotations)].into()],
            "key" => {
                // The codes below 8 are mouse buttons, which ReShade ignores here.
                let code = get_annotation_number(annotations, "keycode").filter(|code| (8.0..256.0).contains(code));
                let is_set = |code: f64| self.inputs.keyboard.is_set(get_button_mode(annotations), code as u8);
                vec![code.is_some_and(is_set).into()]
            }
            "bufready_depth" => vec![1.0],
            // The overlay is closed, and no screenshot is being taken.
            _ => Vec::new(),
        };
        values.resize(member.count_scalars(), 0.0);
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Steps a `pingpong` uniform frame by frame, by ReShade's rule.
    fn simulate_ping_pong([min, max, step, smoothing]: [f64; 4], time: f64) -> [f64; 2] {
        const FRAME_TIME: f64 = 1e-4;
        let (mut value, mut direction) = (0.0, 1.0);
        for _ in 0..(time / FRAME_TIME) as u32 {
            let end = if direction > 0.0 { max } else { min };
            let speed = (step - (smoothing - (end - value) * direction).max(0.0)).max(MIN_PING_PONG_SPEED);
            value += direction * speed * FRAME_TIME;
            if (value - end) * direction >= 0.0 {
                (value, direction) = (end, -direction);
            }
        }
        [value, direction]
    }

    #[test]
    fn ping_pong_matches_a_simulation() {
        for settings in [[0.0, 1.0, 1.0, 0.0], [-2.0, 3.0, 2.0, 1.5], [1.0, 2.0, 0.5, 0.7], [0.0, 0.3, 0.0, 0.1]] {
            let annotations: Vec<_> = (["min", "max", "step", "smoothing"].into_iter().zip(settings))
                .map(|(name, value)| Annotation { name: name.into(), numbers: vec![value], ..Annotation::default() })
                .collect();
            for time in [0.0, 0.4, 1.7, 4.3, 9.1, 17.6] {
                let (actual, expected) = (compute_ping_pong(&annotations, time), simulate_ping_pong(settings, time));
                let is_near = (actual[0] - expected[0]).abs() < 0.01 && actual[1] == expected[1];
                assert!(is_near, "{settings:?} at {time} s: {actual:?}, expected {expected:?}");
            }
        }
    }

    #[test]
    fn the_mouse_reports_its_motion_and_button_modes() {
        let mut state = MouseState::default();
        let states = [[1.0, 3.0, 0.0], [2.0, 1.0, 2.0], [2.0, 1.0, 2.0], [2.0, 1.0, -2.0]].map(|[x, y, press_x]| {
            state = state.advance(&Frame { mouse: Some([x, y, press_x, 0.0]), ..Frame::default() }, [4, 4], [8, 8]);
            (state.position.unwrap(), state.delta, state.button)
        });
        let expected = [
            ([3.0, 1.0], [0.0, 0.0], [false, false, false]),
            ([5.0, 5.0], [2.0, 4.0], [true, true, true]),
            ([5.0, 5.0], [0.0, 0.0], [true, false, true]),
            ([5.0, 5.0], [0.0, 0.0], [false, false, true]),
        ];
        assert_eq!(states, expected);
    }
}
