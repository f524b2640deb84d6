import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import type { Change } from '../../../conversation/commands';
import { conversationOf } from '../../../core/log/event-tree';
import {
  type Comparison,
  compareBranches,
  compareData,
  comparisonReport,
  type DataOutcome,
} from '../../../features/compare/comparison';
import { rowsView } from '../../../features/compare/rows-view';
import { comparisonView } from '../../../features/compare/view';
import type { CompareRequest, CompareView } from '../../webview/compare/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Focus } from '../focus';
import type { Page, PageTab, Subject } from '../pages/page-tab';
import { pickBranch } from './branch-picker';

export interface CompareSubject extends Subject {
  branches: [string, string];
}

/** The same whichever is A. */
export async function titleOf({ controller }: AgentHandle, { branches }: CompareSubject): Promise<string> {
  const sideOf = async (branch: string): Promise<{ id: string; title: string; number: number }> => {
    const { tree } = await controller.open(branch);
    return { id: tree.id, title: tree.title, number: tree.branches.indexOf(branch) + 1 };
  };
  const [first = '', second = ''] = branches.toSorted();
  const [one, other] = [await sideOf(first), await sideOf(second)];
  if (one.id !== other.id) return t`Compare “${summarize(one.title, 16)}” and “${summarize(other.title, 16)}”`;
  return t`Compare ${one.number} and ${other.number}: ${summarize(one.title, 24)}`;
}

/** Sets two branches side by side, and follows them as they grow. */
export class ComparePage implements Page {
  /** The rows are compared again only when the data of a branch has changed. */
  private rows:
    | { states: string; abort: AbortController; outcome: Promise<DataOutcome>; known?: DataOutcome }
    | undefined;

  constructor(
    private readonly tab: PageTab<CompareSubject>,
    private readonly focus: Focus,
    private readonly chat: ChatPanel,
  ) {}

  follows(change: Change): boolean {
    const conversations = this.tab.subject.branches.map(conversationOf);
    return change.kind !== 'event' || conversations.includes(conversationOf(change.event.id));
  }

  /** Resolves to what `spotter diff --json` prints. */
  async compare(branches: [string, string]): Promise<object> {
    this.tab.change({ branches });
    const comparison = await compareBranches(this.tab.agent.controller, ...branches);
    return comparisonReport(comparison, await this.rowsOf(comparison).outcome);
  }

  async view(): Promise<CompareView> {
    const { agent, subject } = this.tab;
    const comparison = await compareBranches(agent.controller, ...subject.branches).catch((error: unknown) => {
      throw new Error(t`These branches can no longer be compared. ${messageOf(error)}`);
    });
    const { known } = this.rowsOf(comparison);
    return { ...comparisonView(comparison), rows: known && rowsView(comparison, known) };
  }

  async handle(request: CompareRequest): Promise<void> {
    const { agent, subject } = this.tab;
    const [first, second] = subject.branches;
    if (request.type === 'open') {
      this.chat.show({ takeFocus: false });
      this.focus.move(agent, { branch: request.branch, key: request.key });
    } else if (request.type === 'swap') this.tab.change({ branches: [second, first] });
    else {
      const picked = (await pickBranch(agent, request.letter === 'A' ? second : first))?.branch;
      if (picked) this.tab.change({ branches: request.letter === 'A' ? [picked, second] : [first, picked] });
    }
  }

  private rowsOf(comparison: Comparison): { outcome: Promise<DataOutcome>; known?: DataOutcome } {
    const states = JSON.stringify(
      [comparison.first, comparison.second].map(({ data }) => [data.snapshot, data.writes.at(-1)?.step]),
    );
    if (this.rows?.states === states) return this.rows;
    this.rows?.abort.abort();
    const abort = new AbortController();
    const signal = AbortSignal.any([abort.signal, this.tab.closed]);
    const outcome = compareData(this.tab.agent.controller.data, comparison, signal).catch((error: unknown) => ({
      error: messageOf(error),
    }));
    const rows = { states, abort, outcome };
    this.rows = rows;
    void outcome.then((known) => {
      Object.assign(rows, { known });
      this.tab.redraw();
    });
    return rows;
  }
}
