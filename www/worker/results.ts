import type { Diagnostic, Translation } from '../../pkg/shaderglot';

export const getErrors = ({ diagnostics }: Pick<Translation, 'diagnostics'>) =>
  diagnostics.filter(({ severity }) => severity === 'error');

/** Converts a failure of the translator itself to a translation with one diagnostic and no source location. */
export function createFailedTranslation(error: unknown): Translation {
  const { message } = error as Error;
  return {
    passes: [],
    diagnostics: [
      { severity: 'error', code: 'internal-error', message, pass: '', tab: 0, line: 1, column: 1, from: 0, to: 0 },
    ],
  };
}

/** Merges two translations of the same project that have different targets. */
export function mergeTranslations(first: Translation, second: Translation): Translation {
  const passes = first.passes.map((pass, index) => ({ ...second.passes[index], ...pass }));
  const getKey = ({ tab, from, message }: Diagnostic) => `${tab} ${from} ${message}`;
  const firstKeys = new Set(first.diagnostics.map(getKey));
  const additional = second.diagnostics.filter((diagnostic) => !firstKeys.has(getKey(diagnostic)));
  return { ...first, passes, diagnostics: [...first.diagnostics, ...additional] };
}
