//! Computes the contents of uniform buffers.

use std::f64::consts::{PI, TAU};

use super::executor::{Executor, Invocation};
use super::inputs::Frame;
use super::members;
use super::mesh::Camera;
use crate::graph::{ChannelBinding, RenderPass, TextureSource, Uniform, UniformValue};
use crate::project::media::audio::SAMPLE_RATE;
use crate::project::share::Mesh;

impl Executor<'_> {
    /// Returns a buffer of `size` bytes. A user's value is repeated over an array, and otherwise replaces the leading
    /// components.
    pub fn encode_uniforms(&self, invocation: &Invocation, uniforms: &[Uniform], size: u32) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        for uniform @ Uniform { member, parameter_name, .. } in uniforms {
            let values = self.compute_uniform(invocation, uniform);
            match parameter_name.as_ref().and_then(|name| self.inputs.uniforms.get(name)) {
                Some(user_values) if !member.arrays.is_empty() => {
                    members::write_values(&mut bytes, member, user_values)
                }
                Some(user_values) => {
                    let get_value = |index| user_values.get(index).or(values.get(index)).copied().unwrap_or(0.0);
                    members::write_with(&mut bytes, member, &get_value);
                }
                None => members::write_values(&mut bytes, member, &values),
            }
        }
        bytes
    }

    fn compute_uniform(&self, invocation: &Invocation, Uniform { member, value, .. }: &Uniform) -> Vec<f64> {
        let Frame { frame, time, time_delta, frame_rate, mouse, date, .. } = *self.frame;
        let (time, [width, height]) = (f64::from(time), self.resources.settings.size.map(f64::from));
        let components = member.components as usize;
        let list_channels = |tab: usize| self.scene.graph.channels[tab].iter().map(|it| self.describe_channel(*it));
        match *value {
            UniformValue::Default(ref values) => values.clone(),
            UniformValue::Time => vec![time],
            UniformValue::UnityTime => vec![time / 20.0, time, 2.0 * time, 3.0 * time],
            UniformValue::TimeDelta => vec![time_delta.into()],
            UniformValue::FrameRate => vec![frame_rate.unwrap_or_default().into()],
            UniformValue::Frame => vec![frame.into()],
            UniformValue::Date => date.unwrap_or_default().map(f64::from).into(),
            UniformValue::Mouse => mouse.unwrap_or_default().map(f64::from).into(),
            UniformValue::Resolution if components == 4 => vec![width, height, 1.0 / width, 1.0 / height],
            UniformValue::Resolution => vec![width, height, 1.0],
            UniformValue::TargetResolution => {
                let size = invocation.targets.iter().flatten().next().map(|view| view.texture().size());
                size.map_or(Vec::new(), |size| vec![size.width.into(), size.height.into(), 1.0])
            }
            UniformValue::Height => vec![height],
            UniformValue::TexelSize => vec![1.0 / width, 1.0 / height, width, height],
            UniformValue::Aspect => vec![width / height],
            UniformValue::SampleRate => vec![SAMPLE_RATE.into()],
            UniformValue::ChannelTimes { tab } => list_channels(tab).map(|(_, time)| time.into()).collect(),
            UniformValue::ChannelResolutions { tab } => list_channels(tab)
                .flat_map(|([x, y, z], _)| [x, y, z, 0.0].map(f64::from).into_iter().take(components))
                .collect(),
            UniformValue::ElementCount => vec![self.resources.element_count.into()],
            UniformValue::DrawParameters => invocation.parameters.map(f64::from).into(),
            UniformValue::Transform { transform, language } => {
                let matrix = self.create_camera(invocation.pass).compute_matrix(transform, language);
                matrix.iter().take(member.columns as usize).flat_map(|column| &column[..components]).copied().collect()
            }
            UniformValue::EffectSource(ref source) => self.compute_effect_source(source, member),
        }
    }

    /// Returns the channel's resolution and playback time.
    fn describe_channel(&self, channel: Option<ChannelBinding>) -> ([f32; 3], f32) {
        match channel.map(|channel| channel.source) {
            Some(TextureSource::Image { index, .. }) => (self.resources.images[index].front().resolution(), 0.0),
            Some(TextureSource::Media(index)) => {
                let media = self.scene.media[index].borrow();
                (media.texture.resolution(), media.time)
            }
            Some(TextureSource::Blank) | None => Default::default(),
        }
    }

    /// The mesh rotates with time and follows the mouse, unless it is the square.
    fn create_camera(&self, pass: &RenderPass) -> Camera {
        let [width, height] = self.resources.settings.size.map(f64::from);
        let ([x, y, ..], yaw) = (self.frame.mouse.unwrap_or_default().map(f64::from), 0.5 * f64::from(self.frame.time));
        let rotation = match self.resources.settings.select_mesh(pass) {
            Mesh::Square => [0.0; 2],
            _ if (x, y) == (0.0, 0.0) => [yaw, 0.6],
            _ => [yaw + TAU * (x / width - 0.5), PI * (0.5 - y / height)],
        };
        Camera { rotation, aspect: width / height }
    }
}
