/**
 * The gallery, in display order. Each example is in `examples/` or `examples/pipelines/`, and starts with its title.
 */
export const EXAMPLES = [
  { id: 'gradient', title: 'A gradient', topic: 'Pixels, colors and time' },
  { id: 'shapes', title: 'Shapes from distances', topic: 'Signed distances and the mouse' },
  { id: 'ribbons', title: 'Ribbons of light', topic: 'Loops, waves and palettes' },
  { id: 'tiles', title: 'One tile, many paths', topic: 'Grids and hashes' },
  { id: 'glass', title: 'Stained glass', topic: 'Voronoi cells and the probe' },
  { id: 'marble', title: 'Marbled ink', topic: 'Noise and derivatives' },
  { id: 'julia', title: 'A Julia set', topic: 'Iteration and the heat map' },
  { id: 'kaleidoscope', title: 'A kaleidoscope with sliders', topic: 'User-defined uniforms' },
  { id: 'tunnel', title: 'A textured tunnel', topic: 'Channels and filtering' },
  { id: 'aurora', title: 'Aurora', topic: 'A landscape in layers' },
  { id: 'mirrors', title: 'Tracing rays', topic: 'Structs, arrays and reflection' },
  { id: 'arcades', title: 'Marching rays', topic: 'Distance fields and soft shadows' },
  { id: 'trails', title: 'Feedback', topic: 'A buffer that reads itself' },
  { id: 'life', title: 'The Game of Life', topic: 'State, and the Common tab' },
  { id: 'music', title: 'A music box', topic: 'The Sound tab' },
  { id: 'differences', title: 'Lost in translation', topic: 'Where the languages disagree' },
  { id: 'ripple', title: 'A mesh in two stages', topic: 'Vertex and fragment shaders' },
  { id: 'mosaic', title: 'Threads that work together', topic: 'Compute and shared memory' },
  { id: 'dunes', title: 'From HLSL', topic: 'A Direct3D pixel shader' },
  { id: 'glow', title: 'A ReShade effect', topic: 'Passes, textures and sliders' },
];

export const DEFAULT_EXAMPLE = 'aurora';
