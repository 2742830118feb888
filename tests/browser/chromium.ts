import { execFileSync } from 'node:child_process';

/** Tests use the system's Chromium, or the one that `CHROMIUM` names. */
export const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium']).toString().trim();

/** WebGPU and WebGL2 on SwiftShader, so that no GPU is needed and every machine draws the same pixels. */
export const args = [
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-webgpu-adapter=swiftshader',
  '--use-angle=swiftshader',
  '--enable-unsafe-swiftshader',
  // Rasterizing the page itself on SwiftShader takes three times as long as the rest of the GPU process's work.
  '--disable-gpu-rasterization',
  '--use-fake-device-for-media-stream',
  '--use-fake-ui-for-media-stream',
  '--disable-quic',
];
