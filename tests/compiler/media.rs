//! The placeholder media keep the properties that shaders rely on.

use shaderglot::media::audio::{Analyser, SAMPLE_RATE, wav, window};
use shaderglot::media::{Pixels, Recipe, STAND_INS, font, stand_in};
use shaderglot::project::{Media, Source};

fn create_texture_source(id: &str, src: &str) -> Source {
    Source::Texture(Media { id: id.into(), src: src.into() })
}

fn get_texel(pixels: &Pixels, x: u32, y: u32) -> &[u8] {
    let index = y % pixels.height * pixels.width + x % pixels.width;
    &pixels.data[(index * pixels.components) as usize..][..pixels.components as usize]
}

#[test]
fn placeholders_are_selected_by_id_file_or_kind() {
    for entry in STAND_INS {
        assert_eq!(stand_in(&entry.source()), Some(entry));
        let Some(Media { src, .. }) = entry.source().media().cloned() else { panic!() };
        if matches!(entry.source(), Source::Texture(_)) {
            assert_eq!(stand_in(&create_texture_source("unknown", &src)), Some(entry));
        }
    }
    assert_eq!(stand_in(&create_texture_source("Xdf3zn", "")).unwrap().recipe, Recipe::Bayer);
    assert!(
        matches!(stand_in(&create_texture_source("22", "")).unwrap().recipe, Recipe::Surface { .. }),
        "22 is a cubemap"
    );
    assert_eq!(stand_in(&create_texture_source("30", "data:image/png;base64,")), None);
}

#[test]
fn no_thumbnail_is_a_single_color() {
    for entry in STAND_INS {
        let thumbnail = entry.recipe.thumbnail(48).data;
        assert!(thumbnail.chunks(4).any(|texel| texel != &thumbnail[..4]), "{}", entry.name);
    }
}

#[test]
fn rgba_noise_keeps_the_3d_idiom() {
    let noise = stand_in(&create_texture_source("30", "")).unwrap().recipe.pixels(0.0);
    assert_eq!((noise.width, noise.height), (256, 256));
    for (x, y) in (0..256).flat_map(|y| (0..256).map(move |x| (x, y))) {
        let (original, shifted) = (get_texel(&noise, x, y), get_texel(&noise, x + 37, y + 17));
        assert_eq!([shifted[1], shifted[3]], [original[0], original[2]]);
    }
}

#[test]
fn white_noise_is_uncorrelated_and_blue_noise_is_negatively_correlated() {
    let compute_correlation = |recipe: Recipe| {
        let pixels = recipe.pixels(0.0);
        let get_value = |x, y| f64::from(get_texel(&pixels, x, y)[0]) - 127.5;
        let mean =
            |dx| (0..128 * 128).map(|i| get_value(i % 128, i / 128) * get_value(i % 128 + dx, i / 128)).sum::<f64>();
        mean(1) / mean(0)
    };
    assert!(compute_correlation(Recipe::Noise { size: 256, components: 1 }).abs() < 0.03);
    assert!(compute_correlation(Recipe::BlueNoise) < -0.2);
}

#[test]
fn bayer_is_the_standard_matrix() {
    assert_eq!(Recipe::Bayer.pixels(0.0).data[..10], [0, 32, 8, 40, 2, 34, 10, 42, 48, 16].map(|level| 4 * level));
}

#[test]
fn the_font_has_each_character_in_its_cell() {
    assert_eq!(font::STROKES.split('|').count(), 95);
    let atlas = Recipe::Font.pixels(0.0);
    let get_center_texel =
        |character: char| get_texel(&atlas, character as u32 % 16 * 64 + 32, character as u32 / 16 * 64 + 30);
    assert!(get_center_texel('I')[0] == 255 && get_center_texel('I')[3] < 128);
    assert!(get_center_texel('O')[0] == 0 && get_center_texel('O')[3] > 128);
}

#[test]
fn flipping_a_cubemap_swaps_top_and_bottom() {
    let cube = Pixels { width: 1, height: 2, layers: 6, components: 1, data: (0..12).collect() };
    assert_eq!(cube.flipped().data, [1, 0, 3, 2, 7, 6, 5, 4, 9, 8, 11, 10]);
}

#[test]
fn a_volume_files_length_must_match_its_header() {
    let file = [b"BIN\n".as_slice(), &[2u32, 1, 3, 1].map(u32::to_le_bytes).concat(), &[7; 6]].concat();
    assert_eq!(Pixels::from_volume_file(&file).map(|volume| volume.layers), Some(3));
    assert!((0..file.len()).all(|end| Pixels::from_volume_file(&file[..end]).is_none()));
}

#[test]
fn a_tone_peaks_in_its_own_bin() {
    let tone: Vec<_> = (0..2048).map(|i| 0.01 * (std::f32::consts::TAU * 100.0 * i as f32 / 2048.0).sin()).collect();
    let texture = Analyser::default().analyse(window(&tone, 1.0)).data;
    // 0.01 / 2, times the window's mean of 0.42, is -53.6 dB.
    assert_eq!([texture[50], texture[100], texture[150]], [0, 169, 0]);
    assert!(texture[512..].iter().all(|byte| (126..=129).contains(byte)));
}

#[test]
fn wav_clamps_and_silences_nan() {
    let file = wav(&[0.5, -3.0, f32::NAN, 1.0]);
    let mut reader = hound::WavReader::new(file.as_slice()).unwrap();
    assert_eq!((reader.spec().channels, reader.spec().sample_rate), (2, SAMPLE_RATE));
    assert_eq!(reader.samples().map(Result::unwrap).collect::<Vec<i16>>(), [16384, -32767, 0, 32767]);
}
