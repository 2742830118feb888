import { Plus } from 'lucide';
import { type Channel, inferredChannel, type Outline, type Project, type Translation } from '../../pkg/shaderglot-lite';
import { createElement, createIcon, setText } from '../ui/dom';
import { showError } from '../ui/toasts';
import { openChannelDialog } from './channel-dialog';
import { createChannelFromFile, describeSource } from './channel-sources';

export interface ChannelEvents {
  onChange(tab: number, index: number, channel: Channel | undefined): void;
  /** Called within the click's user activation, which starting a device requires. */
  onSourceSelect(channel: Channel): void;
}

/** The four channels of the selected tab. */
export class ChannelStrip {
  readonly element = createElement('div', {
    className: 'preview-channels',
    role: 'group',
    ariaLabel: 'Channels',
    hidden: true,
  });
  readonly #buttons: ChannelButton[];
  tab = 0;
  /** Counts calls of `reset`, so that a file which finishes loading after one is not bound to the next shader. */
  resetCount = 0;
  #project: Project | undefined;
  #translation: Translation | undefined;
  #textureNames: Outline['channels'] = [];

  constructor(readonly events: ChannelEvents) {
    this.#buttons = [0, 1, 2, 3].map((index) => new ChannelButton(index, this));
    this.element.append(...this.#buttons.map((button) => button.element));
  }

  /** Discards the state of the previous shader. */
  reset(): void {
    this.resetCount++;
    this.#project = this.#translation = undefined;
    this.#textureNames = [];
    // The buttons show the previous shader's channels until the next `show`.
    this.element.inert = true;
    this.element.querySelector('dialog')?.close();
  }

  show(project: Project, translation: Translation): void {
    this.#project = project;
    if (translation.passes.length > 0) this.#translation = translation;
    this.selectTab(this.tab);
  }

  /** Labels each channel of a file tab with the name of the texture that reads it. */
  showTextureNames(textureNames: Outline['channels']): void {
    this.#textureNames = textureNames;
    this.selectTab(this.tab);
  }

  selectTab(tab: number): void {
    this.tab = tab;
    if (!this.#project) return;
    const { passes, pasted } = this.#project;
    const pass = passes[this.tab];
    const textureNames = this.#textureNames[this.tab];
    this.element.hidden =
      !pass || pass.kind === 'common' || (textureNames ? !textureNames.some(Boolean) : pass.kind === 'file');
    const textures = this.#translation?.passes.find(({ kind }) => kind === pass?.kind)?.bindings.textures;
    const updateButton = (button: ChannelButton, index: number) => {
      button.textureName = textureNames?.[index];
      const bound = pass?.channels[index];
      const declared = !bound && pasted && textures?.find(({ channel }) => channel === index);
      const source = bound?.source;
      const isMissing = source?.kind === 'pass' && !passes.some(({ kind }) => kind === source.pass);
      if (declared) return button.show(inferredChannel(declared.dimension), 'inferred');
      return button.show(bound ?? undefined, isMissing ? 'missing' : 'bound');
    };
    this.element.inert = false;
    this.#buttons.forEach(updateButton);
  }
}

function isSameSource({ source: first }: Channel, { source: second }: Channel): boolean {
  const fields = new Map(Object.entries(second));
  return Object.entries(first).every(([name, value]) => fields.get(name) === value);
}

class ChannelButton {
  readonly element: HTMLButtonElement;
  readonly #thumbnail = createElement('span', { className: 'preview-thumbnail' }, createIcon(Plus));
  readonly #name = createElement('span', {}, 'None');
  readonly #detail = createElement('small');
  readonly #title = createElement('code');
  #channel: Channel | undefined;
  #hasPlaceholder = false;

  constructor(
    readonly index: number,
    strip: ChannelStrip,
  ) {
    this.#title.textContent = `iChannel${index}`;
    const { events } = strip;
    const bindFile = (tab: number, file: File) => {
      const { resetCount } = strip;
      const bind = (channel: Channel) => resetCount === strip.resetCount && events.onChange(tab, index, channel);
      return createChannelFromFile(file).then(bind, showError);
    };
    const openPicker = ({ tab }: ChannelStrip) =>
      openChannelDialog(strip.element, this.#title.textContent, this.#channel, {
        onSelect(channel) {
          events.onChange(tab, index, channel);
          if (channel) events.onSourceSelect(channel);
        },
        onSamplerChange: (channel) => events.onChange(tab, index, channel),
        onFile: (file) => void bindFile(tab, file),
      });
    const text = createElement('span', { className: 'preview-caption' }, this.#title, this.#name, this.#detail);
    this.element = createElement(
      'button',
      { type: 'button', className: 'outlined', onclick: () => openPicker(strip).catch(showError) },
      this.#thumbnail,
      text,
    );

    for (const type of ['dragenter', 'dragover', 'dragleave', 'drop'] as const) {
      this.element.addEventListener(type, (event) => {
        // The page would otherwise open the dropped file as a shader.
        event.preventDefault();
        event.stopPropagation();
        this.element.classList.toggle('preview-drop', type === 'dragenter' || type === 'dragover');
        const file = type === 'drop' && event.dataTransfer?.files[0];
        if (file) void bindFile(strip.tab, file);
      });
    }
  }

  /** The name of the texture that reads this channel in a file tab. An empty name hides the button. */
  set textureName(name: string | undefined) {
    setText(this.#title, name ?? `iChannel${this.index}`);
    this.#hasPlaceholder = !this.#title.textContent.startsWith('iChannel');
    this.element.hidden = name === '';
  }

  show(channel: Channel | undefined, binding: 'bound' | 'inferred' | 'missing'): void {
    const isNew = channel && this.#channel ? !isSameSource(channel, this.#channel) : channel !== this.#channel;
    this.#channel = channel;
    if (isNew) this.#thumbnail.replaceChildren(...(channel ? [] : [createIcon(Plus)]));
    const description = channel && describeSource(channel.source);
    if (description && !this.#thumbnail.firstChild) this.#thumbnail.append(description.createThumbnail());
    setText(this.#name, description?.name ?? (this.#hasPlaceholder ? 'Placeholder' : 'None'));
    const sampler = channel && channel.source.kind !== 'keyboard' ? `${channel.filter}, ${channel.wrap}` : '';
    const isMissing = this.element.classList.toggle('preview-missing', binding === 'missing');
    const detail = binding === 'inferred' ? 'placeholder, inferred' : (description?.label ?? sampler);
    setText(this.#detail, isMissing ? 'missing tab' : detail);
    const tooltipDetail = isMissing
      ? 'this shader has no such tab, so the channel is black. Add the tab with +.'
      : sampler;
    this.element.title =
      [description?.name, tooltipDetail].filter(Boolean).join(': ') || 'Choose a source, or drop a file';
  }
}
