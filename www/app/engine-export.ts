import { Copy, Download } from 'lucide';
import type { ExportFile, ExportImage, Target } from '../../pkg/shaderglot';
import { copyText } from '../ui/clipboard';
import { createElement, createIcon, downloadFile } from '../ui/dom';
import { openDialog } from '../ui/overlays';

export const ENGINES = [
  { target: 'unity', title: 'Unity shader' },
  { target: 'unreal', title: 'Unreal custom node' },
  { target: 'reshade', title: 'ReShade effect' },
] satisfies { target: Target; title: string }[];

function createButton(icon: typeof Copy, verb: string, name: string, onclick: () => void): HTMLElement {
  return createElement(
    'button',
    { className: 'outlined', ariaLabel: `${verb} ${name}`, onclick },
    createIcon(icon),
    verb,
  );
}

function createFileBar(name: string, content: BlobPart, ...buttons: HTMLElement[]): HTMLElement {
  const downloadButton = createButton(Download, 'Download', name, () => downloadFile(name, content));
  return createElement('div', { className: 'file-bar' }, createElement('h3', {}, name), ...buttons, downloadButton);
}

function createSection({ name, text, images = [] }: ExportFile): Node[] {
  const copyButton = createButton(Copy, 'Copy', name, () => void copyText(text, name));
  return [
    createFileBar(name, text, copyButton),
    createElement('textarea', { readOnly: true, wrap: 'off', ariaLabel: name, value: text }),
    ...images.map((image: ExportImage) => createFileBar(image.name, image.bytes)),
  ];
}

/** Shows the files of an engine export in a dialog. */
export function showEngineExport(title: string, files: ExportFile[]): void {
  openDialog(title, ...files.flatMap(createSection));
}
