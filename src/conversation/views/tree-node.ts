import type { Tone } from './wording';

/** A row of the Messages tree. Its id is a path, so a node can be found again after everything is rebuilt. */
export interface TreeNode {
  id: string;
  label: string;
  description?: string;
  /** Plain text. */
  tooltip?: string;
  /** A codicon's name. */
  icon: string;
  tone?: Tone;
  /** What the node is and what can be done with it. Menus match on these. */
  tags: string[];
  /** It, and all below it, is no longer sent to the model. */
  unseen?: boolean;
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

export function isWithin(id: string, ancestor: string): boolean {
  return id === ancestor || id.startsWith(`${ancestor}/`);
}

/** From a root down to the node with this id; empty when there is none. */
export function pathToNode(nodes: TreeNode[], id: string): TreeNode[] {
  const node = nodes.find((candidate) => isWithin(id, candidate.id));
  if (!node || node.id === id) return node ? [node] : [];
  const rest = pathToNode(node.children?.() ?? [], id);
  return rest.length > 0 ? [node, ...rest] : [];
}

const maxTooltipLength = 1500;

export function tooltipOf(text: string): string {
  return text.length > maxTooltipLength ? `${text.slice(0, maxTooltipLength)}…` : text;
}
