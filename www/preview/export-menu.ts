import { Camera } from 'lucide';
import { hasShadertoyPasses, hasSoundPass, type TranslatedShader } from '../model/project';
import { type CaptureContext, captureFrame, type CaptureTask } from '../player/capture';
import { createElement, createIconButton, downloadFile } from '../ui/dom';

const EXTENSIONS: Record<string, string> = {
  'image/png': 'png',
  'image/gif': 'gif',
  'video/mp4': 'mp4',
  'video/webm': 'webm',
  'audio/wav': 'wav',
  'text/html': 'html',
};

/** The preview's export menu. */
export class ExportMenu {
  readonly elements: HTMLElement[];
  readonly #menu = createElement('div', { className: 'preview-menu', popover: 'auto' });
  readonly #wav: HTMLButtonElement;
  readonly #html: HTMLButtonElement;

  /** `run` suspends playback while it executes a task. */
  constructor(run: (task: CaptureTask) => void) {
    const menu = this.#menu;
    const seconds = createElement('input', { type: 'number', min: '0.1', max: '180', step: 'any', value: '5' });
    const getDuration = () => Math.max(0.1, Math.min(seconds.valueAsNumber || 5, 180));
    const createItem = (label: string, createFile: (context: CaptureContext) => Promise<Blob>) => {
      const save: CaptureTask = async (context) => {
        const file = await createFile(context);
        context.reportProgress(1);
        downloadFile(`${context.project.name || 'shader'}.${EXTENSIONS[file.type]}`, file);
      };
      const onclick = () => {
        menu.hidePopover();
        run(save);
      };
      return createElement('button', { type: 'button', onclick }, label);
    };
    this.#wav = createItem(
      'Sound (WAV)',
      async ({ player }) => new Blob([await player.renderWav(180)], { type: 'audio/wav' }),
    );
    this.#html = createItem('Standalone page (HTML)', async (context) =>
      (await import('../player/standalone')).createStandalonePage(context),
    );
    menu.append(
      createItem('Image (PNG)', async (context) => (await captureFrame(context)).convertToBlob()),
      this.#html,
      this.#wav,
      createElement('label', {}, 'Recording length', seconds, 's'),
      createItem('Video', async (context) =>
        (await import('../player/record-video')).recordVideo(context, getDuration()),
      ),
      createItem('Animation (GIF)', async (context) =>
        (await import('../player/record-gif')).recordGif(context, getDuration()),
      ),
    );
    const button = Object.assign(createIconButton(Camera, 'Save an image, a recording or a page'), {
      popoverTargetElement: menu,
    });
    menu.addEventListener('beforetoggle', () => {
      const { top, bottom, right } = button.getBoundingClientRect();
      const vertical = top > innerHeight / 2 ? ['auto', `${innerHeight - top}px`] : [`${bottom}px`, 'auto'];
      menu.style.inset = `${vertical[0]} ${Math.max(innerWidth - right, 0)}px ${vertical[1]} auto`;
    });
    this.elements = [button, menu];
  }

  open(): void {
    this.#menu.showPopover();
  }

  show({ project, translation }: TranslatedShader): void {
    this.#html.hidden = !hasShadertoyPasses(translation);
    this.#wav.hidden = !hasSoundPass(project);
  }
}
