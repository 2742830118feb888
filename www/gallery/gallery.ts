import { openFiles, openSnapshot, type Snapshot } from '../../pkg/shaderglot-lite';
import { createElement } from '../ui/dom';
import { openDialog } from '../ui/overlays';
import { EXAMPLES } from './examples';

const singleFileExamples = import.meta.glob<string>('../../examples/*.{glsl,json}', {
  query: '?raw',
  import: 'default',
});
const multiFileExamples = import.meta.glob<string>('../../examples/pipelines/*', { query: '?raw', import: 'default' });
const thumbnails = import.meta.glob<string>('./thumbnails/*.webp', { import: 'default', eager: true });

export async function loadExample(id: string): Promise<Snapshot> {
  const load = singleFileExamples[`../../examples/${id}.glsl`] ?? singleFileExamples[`../../examples/${id}.json`];
  const entries = Object.entries(multiFileExamples).filter(([path]) => path.includes(`/${id}.`));
  if (!load && entries.length === 0) throw new Error('That example is no longer in the gallery.');
  const names = entries.map(([path]) => path.replace(/.*\//, ''));
  const snapshot = load
    ? openSnapshot(await load())
    : openFiles(names, await Promise.all(entries.map(([, read]) => read())));
  snapshot.project.name = EXAMPLES.find((example) => example.id === id)?.title ?? '';
  return snapshot;
}

export function showGallery(onSelect: (id: string) => void): void {
  const cards = EXAMPLES.map(({ id, title, topic }) => {
    const onclick = () => {
      dialog.close();
      onSelect(id);
    };
    const thumbnail = createElement('img', { src: thumbnails[`./thumbnails/${id}.webp`], alt: '' });
    return createElement(
      'li',
      {},
      createElement('button', { onclick }, thumbnail, createElement('b', {}, title), createElement('small', {}, topic)),
    );
  });
  const dialog = openDialog('Examples', createElement('ol', { className: 'gallery' }, ...cards));
}
