import type { Extension } from '@codemirror/state';
import type { Details, PassOutput, Target, Translation } from '../../pkg/shaderglot';
import { foldedRegions } from '../editor/folded-regions';
import { GLSL, HLSL, METAL, WGSL } from '../editor/keywords';
import { createCLikeHighlighter, pythonHighlighter, spirvHighlighter } from '../editor/output-highlighting';

export interface TargetOutput {
  text?: string;
  details?: Details;
  /** The content of the download, if it differs from `text`. */
  binary?: Uint8Array;
  /** Overrides the target's file extension. */
  fileExtension?: string;
  /** A second file that this output imports. */
  companion?: { name: string; text: string };
}

export interface OutputTarget {
  id: Target;
  title: string;
  fileExtension: string;
  language: Extension;
  /** Whether each pass has a separate output. Otherwise one output contains the whole project. */
  perPass: boolean;
  /** Whether the pane is hidden by default. */
  isOptional?: boolean;
  getOutput(translation: Translation, pass: PassOutput): TargetOutput;
}

function getPythonOutput({ python, pythonDetails, pythonExtras = {} }: Translation): TargetOutput {
  const { runtime, graph, tree, varying } = pythonExtras;
  const report = graph ?? tree ?? varying;
  if (report !== undefined)
    return { text: report || 'There is nothing to report.', fileExtension: graph ? 'dot' : 'txt' };
  const companion = runtime ? { name: 'shaderglot_runtime.py', text: runtime } : undefined;
  return { text: python, details: pythonDetails, companion };
}

/** The output panes, from left to right. */
export const TARGETS: OutputTarget[] = [
  {
    id: 'wgsl',
    title: 'WGSL',
    fileExtension: 'wgsl',
    language: createCLikeHighlighter(WGSL),
    perPass: true,
    getOutput: (_, pass) => ({ text: pass.wgsl, details: pass.wgslDetails }),
  },
  {
    id: 'hlsl',
    title: 'HLSL',
    fileExtension: 'hlsl',
    language: createCLikeHighlighter(HLSL),
    perPass: true,
    getOutput: (_, pass) => ({ text: pass.hlsl, details: pass.hlslDetails }),
  },
  {
    id: 'spirv',
    title: 'SPIR-V',
    fileExtension: 'spv',
    language: spirvHighlighter,
    perPass: true,
    getOutput: (_, pass) => ({ text: pass.spirvListing, details: pass.spirvDetails, binary: pass.spirv }),
  },
  {
    id: 'python',
    title: 'Python',
    fileExtension: 'py',
    language: [pythonHighlighter, foldedRegions],
    perPass: false,
    getOutput: getPythonOutput,
  },
  {
    id: 'metal',
    title: 'Metal',
    fileExtension: 'metal',
    language: createCLikeHighlighter(METAL),
    perPass: true,
    isOptional: true,
    getOutput: (_, pass) => ({ text: pass.metal }),
  },
  {
    id: 'glsl',
    title: 'GLSL',
    fileExtension: 'glsl',
    language: createCLikeHighlighter(GLSL),
    perPass: true,
    isOptional: true,
    getOutput: (_, pass) => ({ text: pass.glsl }),
  },
];
