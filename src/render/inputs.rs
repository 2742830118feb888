//! A shader's external inputs: the frame's clock, the input devices and the user's settings.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::host::{self, Video};
use crate::project::media::Pixels;
use crate::project::media::audio::WINDOW;
use crate::project::share::PipelineView;

/// The per-frame inputs.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, rename_all = "camelCase")]
pub struct Frame {
    pub frame: i32,
    pub time: f32,
    pub time_delta: f32,
    /// The default is `1 / timeDelta`.
    pub frame_rate: Option<f32>,
    /// `iMouse`. The default follows `pressMouse`, `dragMouse` and `releaseMouse`.
    pub mouse: Option<[f32; 4]>,
    /// `iDate`. The default is now.
    pub date: Option<[f32; 4]>,
    /// Redraws the last frame instead of a new one, so that feedback buffers do not advance.
    pub repeat: bool,
    /// Playback is in real time, so videos keep playing. Otherwise each frame waits for them to seek to `time`.
    pub live: bool,
}

#[derive(Default)]
pub struct Inputs {
    pub mouse: Mouse,
    pub keyboard: Keyboard,
    pub microphone: Option<Box<[f32; WINDOW]>>,
    pub webcam: Option<Video>,
    /// The values that the user has set, by parameter name.
    pub uniforms: FxHashMap<String, Vec<f64>>,
    pub view: PipelineView,
}

#[derive(Default)]
pub struct Mouse {
    position: [f32; 2],
    press_position: [f32; 2],
    is_down: bool,
    /// The button was pressed after the last frame.
    is_just_pressed: bool,
}

impl Mouse {
    pub fn press(&mut self, position: [f32; 2]) {
        let position = position.map(f32::floor);
        *self = Self { position, press_position: position, is_down: true, is_just_pressed: true };
    }

    pub fn drag(&mut self, position: [f32; 2]) {
        if self.is_down {
            self.position = position.map(f32::floor);
        }
    }

    pub fn release(&mut self) {
        self.is_down = false;
    }

    pub fn restore(&mut self, [x, y, z, w]: [f32; 4]) {
        *self = Self { position: [x, y], press_position: [z.abs(), w.abs()], is_down: z > 0.0, is_just_pressed: false };
    }

    pub fn to_uniform(&self) -> [f32; 4] {
        // Subtracts from zero, because negation would give -0 for an idle mouse.
        let apply_sign = |value: f32, is_positive| if is_positive { value } else { 0.0 - value };
        // A click that starts and ends between two frames is still reported for one frame.
        let is_down = self.is_down || self.is_just_pressed;
        [
            self.position[0],
            self.position[1],
            apply_sign(self.press_position[0], is_down),
            apply_sign(self.press_position[1], self.is_just_pressed),
        ]
    }
}

/// Three rows indexed by key code: held, pressed this frame, toggled.
pub struct Keyboard([[u8; 256]; 3]);

impl Default for Keyboard {
    fn default() -> Self {
        Self([[0; 256]; 3])
    }
}

impl Keyboard {
    pub fn set_key(&mut self, code: u8, is_down: bool) {
        let [held, pressed, toggled] = self.0.each_mut().map(|row| &mut row[usize::from(code)]);
        if is_down && *held == 0 {
            (*pressed, *toggled) = (255, !*toggled);
        }
        *held = if is_down { 255 } else { 0 };
    }

    pub fn is_set(&self, row: usize, code: u8) -> bool {
        self.0[row][usize::from(code)] != 0
    }

    pub fn to_pixels(&self) -> Pixels {
        Pixels { width: 256, height: 3, layers: 1, components: 1, data: self.0.concat() }
    }
}

impl Inputs {
    /// Clears the mouse and key presses that last for one frame.
    pub fn end_frame(&mut self) {
        self.mouse.is_just_pressed = false;
        self.keyboard.0[1] = [0; 256];
    }

    /// Fills in the defaults of `frame`'s optional fields, so that every pass and a later probe see the same values.
    pub fn resolve_frame(&self, frame: Frame) -> Frame {
        let frame_rate = frame.frame_rate.or(Some(if frame.time_delta > 0.0 { 1.0 / frame.time_delta } else { 60.0 }));
        let mouse = frame.mouse.or(Some(self.mouse.to_uniform()));
        Frame { frame_rate, mouse, date: frame.date.or_else(|| Some(host::get_current_date())), ..frame }
    }
}
