import { Ban, Upload, X } from 'lucide';
import { type Channel, type Filter, newChannel, type Source, standIns, type Wrap } from '../../pkg/shaderglot-lite';
import { createElement, createIcon, createIconButton } from '../ui/dom';
import { ACCEPTED_FILES, describeSource } from './channel-sources';

const PASSES = (['bufferA', 'bufferB', 'bufferC', 'bufferD', 'cubeA'] as const).map((pass): Source => ({
  kind: 'pass',
  pass,
}));
const DEVICES: Source[] = [{ kind: 'keyboard' }, { kind: 'microphone' }, { kind: 'webcam' }];

const PLACEHOLDER_GROUPS: [string, Source['kind'][]][] = [
  ['Textures', ['texture']],
  ['Cubemaps', ['cubemap']],
  ['Volumes, video and music', ['volume', 'video', 'music']],
];

export interface ChannelDialogEvents {
  /** A source was selected, or the channel was cleared. */
  onSelect(channel: Channel | undefined): void;
  onSamplerChange(channel: Channel): void;
  onFile(file: File): void;
}

/** Opens the dialog in which a channel's source and sampler are chosen. */
export async function openChannelDialog(
  parent: HTMLElement,
  title: string,
  current: Channel | undefined,
  events: ChannelDialogEvents,
): Promise<void> {
  const placeholders = standIns().map((placeholder) => placeholder.channel);
  const currentName = current && describeSource(current.source).name;
  const dialog = createElement('dialog', {
    className: 'preview-channel-dialog',
    ariaLabel: title,
    onclose: () => dialog.remove(),
  });
  dialog.setAttribute('closedby', 'any');
  const selectChannel = (channel?: Channel) => {
    dialog.close();
    events.onSelect(channel);
  };

  const pendingThumbnails: (() => void)[] = [];
  const createOption = (channel: Channel) => {
    const { name, createThumbnail } = describeSource(channel.source);
    const frame = createElement('span', { className: 'preview-thumbnail' });
    pendingThumbnails.push(() => frame.append(createThumbnail()));
    return createElement(
      'button',
      { type: 'button', ariaPressed: String(name === currentName), onclick: () => selectChannel(channel) },
      frame,
      name,
    );
  };
  const createGroup = (heading: string, channels: Channel[]) => [
    createElement('h3', {}, heading),
    createElement('div', { className: 'preview-options' }, ...channels.map(createOption)),
  ];
  const dynamicChannels = [...PASSES, ...DEVICES].map(newChannel);
  const groups = [
    createGroup('Passes and devices', dynamicChannels),
    ...PLACEHOLDER_GROUPS.map(([heading, kinds]) =>
      createGroup(
        `${heading} (placeholders)`,
        placeholders.filter(({ source }) => kinds.includes(source.kind)),
      ),
    ),
  ];

  const input = createElement('input', { type: 'file', accept: ACCEPTED_FILES, hidden: true });
  input.onchange = () => {
    dialog.close();
    if (input.files?.[0]) events.onFile(input.files[0]);
  };
  dialog.append(
    createElement(
      'header',
      {},
      createElement('h2', {}, title),
      createIconButton(X, 'Close', () => dialog.close()),
    ),
    createElement(
      'div',
      { className: 'preview-sampler' },
      ...(current ? createSamplerControls(current, events.onSamplerChange) : []),
      createElement(
        'button',
        { type: 'button', className: 'outlined', onclick: () => input.click() },
        createIcon(Upload),
        'Upload a file',
      ),
      createElement(
        'button',
        { type: 'button', className: 'outlined', onclick: () => selectChannel() },
        createIcon(Ban),
        'None',
      ),
      input,
    ),
    ...groups.flat(),
    createElement(
      'p',
      {},
      'Shadertoy’s own media cannot be loaded from another site. These placeholders are generated here, and keep the stock ids when you export.',
    ),
  );
  parent.append(dialog);
  dialog.showModal();
  // Each thumbnail is generated in its own task, so that the page stays responsive.
  for (const renderThumbnail of pendingThumbnails) {
    if (!dialog.open) break;
    renderThumbnail();
    await new Promise((resolve) => setTimeout(resolve));
  }
}

function createSamplerControls(channel: Channel, onChange: (channel: Channel) => void): HTMLElement[] {
  const { source } = channel;
  if (source.kind === 'keyboard') return [];
  const createSamplerSelect = (value: string, choices: string[]) =>
    createElement(
      'select',
      { onchange: notifyChange },
      ...choices.map((choice) => createElement('option', { selected: choice === value }, choice)),
    );
  const filter = createSamplerSelect(channel.filter, ['nearest', 'linear', 'mipmap']);
  const wrap = createSamplerSelect(channel.wrap, ['clamp', 'repeat']);
  const flip = createElement('input', { type: 'checkbox', checked: channel.vflip, onchange: notifyChange });
  function notifyChange(): void {
    onChange({ source, filter: filter.value as Filter, wrap: wrap.value as Wrap, vflip: flip.checked });
  }
  const canFlip = ['texture', 'cubemap', 'video', 'webcam'].includes(source.kind);
  return [
    createElement('label', {}, 'Filter', filter),
    createElement('label', {}, 'Wrap', wrap),
    createElement('label', { hidden: !canFlip }, flip, 'Flip'),
  ];
}
