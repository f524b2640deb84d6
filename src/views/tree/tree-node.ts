import type { Stop } from '../../core/log/events';
import type { Tone } from '../tone';

/** A row of the Messages tree. Its id is a path, so a node can be found again after everything is rebuilt. */
export interface TreeNode {
  id: string;
  /** The view keeps a row folded or unfolded, as it is, until this changes. */
  foldedFor?: number;
  label: string;
  description?: string;
  /** For a screen reader, which has no width to keep to. Absent, it is the label and the description. */
  spoken?: string;
  /** Plain text. */
  tooltip?: string;
  /** A codicon's name. */
  icon: string;
  tone?: Tone;
  /** What the node is and what can be done with it. Menus match on these. */
  tags: string[];
  /** It, and all below it, is no longer sent to the model. */
  unseen?: boolean;
  /** The loop is held here, or somewhere below. */
  held?: Stop['at'];
  expanded?: boolean;
  branch?: string;
  /** The place that selecting the node goes to. */
  key?: string;
  /** The step or question that a rerun takes again. */
  step?: string;
  /** The pending stop that the node shows. */
  stop?: string;
  tool?: string;
  children?(): TreeNode[];
  json(): unknown;
  request?(): unknown;
}

/** From a root down to the node with this id; empty when there is none. */
export function pathToNode(nodes: TreeNode[], id: string): TreeNode[] {
  const node = nodes.find((candidate) => `${id}/`.startsWith(`${candidate.id}/`));
  if (!node || node.id === id) return node ? [node] : [];
  const rest = pathToNode(node.children?.() ?? [], id);
  return rest.length > 0 ? [node, ...rest] : [];
}

/** The last row that shows when a node is drawn as it asks to be. */
export function lastRowOf(node: TreeNode): TreeNode {
  const last = node.expanded ? node.children?.().at(-1) : undefined;
  return last ? lastRowOf(last) : node;
}

const maxTooltipLength = 1500;

export function tooltipOf(text: string): string {
  return text.length > maxTooltipLength ? `${text.slice(0, maxTooltipLength)}…` : text;
}
