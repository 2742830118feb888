import * as lucide from 'lucide';

type Child = Node | string | false | undefined;

/** Creates an element with `properties`. String children become text nodes, and are never parsed as HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

/** Skips the write if `text` is unchanged, to avoid invalidating the layout. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

export function createIcon(icon: lucide.IconNode): SVGElement {
  return lucide.createElement(icon, { class: 'icon', 'aria-hidden': 'true' });
}

/** A button that shows only an icon; `label` is its tooltip and its name for screen readers. */
export function createIconButton(icon: lucide.IconNode, label: string, onclick?: () => void): HTMLButtonElement {
  return createElement(
    'button',
    { type: 'button', className: 'icon', title: label, ariaLabel: label, onclick },
    createIcon(icon),
  );
}

export function downloadFile(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(content instanceof Blob ? content : new Blob([content]));
  createElement('a', { href, download: name }).click();
  // The browser fetches the URL asynchronously after the click.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Converts `message` to nodes, with each span in backticks as a `<code>` element. */
export function formatMessage(message: string): (Node | string)[] {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? createElement('code', {}, part) : part));
}

/** A button whose label is hidden on a narrow screen. */
export function createLabeledButton(icon: lucide.IconNode, label: string, onclick?: () => void): HTMLButtonElement {
  const text = createElement('span', { className: 'label' }, label);
  return createElement('button', { ariaLabel: label, onclick }, createIcon(icon), text);
}
