import { deflateSync, strFromU8 } from 'fflate';
import type { PassKind, ScheduledChannel } from '../../pkg/shaderglot';
import { hasChannelKind, hasSoundPass } from '../model/project';
import { showToast } from '../ui/toasts';
import type { CaptureContext } from './capture';
import host from './standalone-host.js?raw';

/** One HTML file with the WGSL, the channels' texels and a plain WebGPU host. */
export async function createStandalonePage({ project, translation, player, state }: CaptureContext): Promise<Blob> {
  const textures: string[] = [];

  const describeChannel = async (kind: PassKind, channel: ScheduledChannel | undefined, index: number) => {
    if (!channel) return null;
    const { filter, wrap, dimension } = channel;
    // An inferred channel has no entry in the project.
    const source = project.passes.find((pass) => pass.kind === kind)?.channels[index]?.source;
    if (source?.kind === 'pass') return { source: source.pass, filter, wrap };
    if (source?.kind === 'keyboard') return { source: 'keyboard', filter, wrap };
    // Camera and microphone data are private, and are never written to the exported file.
    const texture = (!source || 'src' in source) && (await player.readChannel(kind, index));
    if (!texture) return null;
    const entry = JSON.stringify({
      size: texture.size,
      dimension,
      data: btoa(strFromU8(deflateSync(texture.data), true)),
    });
    if (!textures.includes(entry)) textures.push(entry);
    return { source: textures.indexOf(entry), filter, wrap };
  };

  const passes = [];
  const shaders = [];
  for (const { kind, channels } of player.schedule.filter(({ kind }) => kind !== 'sound')) {
    const { bindings, wgsl = '' } = translation.passes.find((pass) => pass.kind === kind) ?? {};
    const described = await Promise.all(channels.map((channel, index) => describeChannel(kind, channel, index)));
    passes.push({ kind, bindings, channels: described });
    shaders.push(wgsl);
  }
  // A slider shows its default in each component that the user has not set.
  const uniforms = Object.fromEntries(
    player.outline.controls.map(({ name, value }) => [
      name,
      value.map((component, index) => state.uniforms[name]?.[index] ?? component),
    ]),
  );
  if (
    hasSoundPass(project) ||
    (['music', 'video', 'webcam', 'microphone'] as const).some((kind) => hasChannelKind(project, kind))
  ) {
    showToast(
      'The saved page has no sound, camera or microphone, and contains one frame of each video and music channel.',
    );
  }

  const escapeJson = (text: string) => text.replaceAll('<', '\\u003c');
  const { name, credit } = project;
  // Only these two sequences can end a script element early, and a space after `<` changes nothing in WGSL.
  const escapeWgsl = (code: string) => code.replace(/<(?=\/script|!--)/gi, '< ');
  const page = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Shader</title>
<style>body { margin: 0; background: black; color: white } canvas { position: fixed; width: 100%; height: 100%; touch-action: none }</style>
<canvas></canvas>
${shaders.map((code) => `<script type="text/wgsl">\n${escapeWgsl(code)}</script>`).join('\n')}
<script type="module">\n${host}</script>
<script type="application/json" id="project">${escapeJson(JSON.stringify({ name, credit, passes, uniforms, mouse: state.mouse }))}</script>
<script type="application/json" id="textures">[${escapeJson(textures.join(',\n'))}]</script>
`;
  return new Blob([page], { type: 'text/html' });
}
