import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Memento } from 'vscode';
import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { CopyStopped } from '../../../conversation/starting-data';
import { conversationOf } from '../../../core/log/event-tree';
import type { DraftView, ReturnedQuestion } from '../../webview/protocol';
import type { QuestionSender } from '../actions';

interface Queued {
  id: string;
  text: string;
  sender: QuestionSender;
  branch: string | undefined;
  stage: 'new' | 'waiting' | 'sending';
}

/** All that was typed for one conversation and has not begun a turn. Its id stays when the conversation begins. */
interface Draft {
  id: string;
  file: string;
  conversation?: string;
  text: string;
  queue: Queued[];
  /** Kept until the page has put them back in its box, since it may be closed, or being typed in. */
  returned: ReturnedQuestion[];
  oneAtATime: LimitFunction;
}

type Stored = Omit<Draft, 'queue' | 'oneAtATime'>;

/**
 * Every question passes through here, and leaves in one of two ways: it begins a turn, or it goes back to the box. One
 * that has waited is sent only after an answer, since it was written in the expectation of one.
 */
export class Drafts {
  private readonly drafts: Draft[];

  constructor(
    private readonly memory: Pick<Memento, 'get' | 'update'>,
    private readonly onChange: () => void,
  ) {
    this.drafts = memory.get<Stored[]>('drafts', []).map((each) => ({ ...each, queue: [], oneAtATime: pLimit(1) }));
  }

  view(file: string, branch: string | undefined): DraftView {
    const conversation = branch && conversationOf(branch);
    let draft = this.find(file, conversation);
    if (!draft) {
      draft = { id: randomUUID(), file, conversation, text: '', queue: [], returned: [], oneAtATime: pLimit(1) };
      this.drafts.push(draft);
    }
    const waiting = draft.queue.filter(({ stage }) => stage === 'waiting').map(({ id, text }) => ({ id, text }));
    return { id: draft.id, text: draft.text, waiting, returned: draft.returned };
  }

  fileOf(id: string): string {
    return this.draft(id).file;
  }

  textOf(id: string): string {
    return this.draft(id).text;
  }

  /** `includes` are the returned questions that the text now holds. */
  write(id: string, text: string, includes: string[] = []): void {
    const draft = this.draft(id);
    draft.text = text;
    draft.returned = draft.returned.filter((question) => !includes.includes(question.id));
    this.save();
  }

  /** Takes a question out of the box, and sends it once the questions before it have been answered. */
  submit(id: string, text: string, sender: QuestionSender, branch: string | undefined): Promise<unknown> {
    const draft = this.draft(id);
    draft.text = '';
    draft.queue.push({ id: randomUUID(), text, sender, branch, stage: draft.queue.length > 0 ? 'waiting' : 'new' });
    this.changed();
    return this.advance(draft);
  }

  /** A question that was not typed leaves the box alone, and rejects if it is refused. */
  suggest(id: string, text: string, sender: QuestionSender, branch: string | undefined): Promise<unknown> {
    const draft = this.draft(id);
    return draft.oneAtATime(() =>
      sender.ask(text, branch ?? draft.conversation, (begun) => this.setConversation(draft, begun)),
    );
  }

  /** Sends the first waiting question even though the turn before it is held, which ends that turn. */
  sendNow(id: string, question: string): Promise<unknown> {
    const draft = this.draft(id);
    return draft.oneAtATime(async () => {
      const [first] = draft.queue;
      if (first?.id === question) await this.send(draft, first);
    });
  }

  /** Returns a waiting question to the box, unless it is already being sent. */
  takeBack(id: string, question: string): void {
    const draft = this.draft(id);
    this.returnToBox(
      draft,
      draft.queue.filter((each) => each.id === question && each.stage !== 'sending'),
    );
  }

  /** Called whenever a turn may have ended. */
  advanceAll(): Promise<unknown> {
    return Promise.all(this.drafts.filter(({ queue }) => queue.length > 0).map((draft) => this.advance(draft)));
  }

  /** What was typed for a conversation is deleted with it. */
  forget(file: string, conversation: string): void {
    const draft = this.find(file, conversation);
    if (draft) Object.assign(draft, { text: '', queue: [], returned: [] });
    this.save();
  }

  followRename(oldFile: string, file: string): void {
    const moved = this.drafts.filter((draft) => draft.file === oldFile);
    for (const draft of moved) draft.file = file;
    // Ahead of any empty one that the chat has opened under the new name.
    this.drafts.sort((a, b) => Number(moved.includes(b)) - Number(moved.includes(a)));
    this.changed();
  }

  private find(file: string, conversation: string | undefined): Draft | undefined {
    return this.drafts.find((each) => each.file === file && each.conversation === conversation);
  }

  private draft(id: string): Draft {
    const draft = this.drafts.find((each) => each.id === id);
    if (!draft) throw new Error(`There is no draft ${id}.`);
    return draft;
  }

  private advance(draft: Draft): Promise<unknown> {
    return draft.oneAtATime(async () => {
      const [first] = draft.queue;
      const progress = await first?.sender.progress(first.branch ?? draft.conversation);
      // It may have been taken back meanwhile.
      if (!first || first !== draft.queue[0]) return;
      if (progress === 'answered' || (progress === 'unanswered' && first.stage === 'new'))
        await this.send(draft, first);
      else if (progress === 'unanswered') {
        const text = t`The turn ended without an answer, so the question that waited is back in the box.`;
        this.returnToBox(draft, draft.queue, { text, tone: 'plain' });
      } else if (first.stage === 'new') {
        first.stage = 'waiting';
        this.onChange();
      }
    });
  }

  private async send(draft: Draft, question: Queued): Promise<void> {
    question.stage = 'sending';
    this.onChange();
    try {
      await question.sender.ask(question.text, question.branch ?? draft.conversation, (begun) =>
        this.setConversation(draft, begun),
      );
      draft.queue = draft.queue.filter((each) => each !== question);
      this.changed();
    } catch (error) {
      this.returnToBox(draft, draft.queue, {
        text: messageOf(error),
        tone: error instanceof CopyStopped ? 'plain' : 'error',
      });
    }
  }

  private setConversation(draft: Draft, branch: string): void {
    draft.conversation = conversationOf(branch);
    this.save();
  }

  private returnToBox(draft: Draft, questions: Queued[], why?: ReturnedQuestion['why']): void {
    draft.returned = [...draft.returned, ...questions.map(({ id, text }) => ({ id, text, why }))];
    draft.queue = draft.queue.filter((each) => !questions.includes(each));
    this.changed();
  }

  private changed(): void {
    this.save();
    this.onChange();
  }

  /** Nothing is sent by itself after a restart, so what waits is stored as returned. */
  private save(): void {
    const stored = this.drafts.map(
      ({ queue, oneAtATime: _oneAtATime, returned, ...draft }): Stored => ({
        ...draft,
        returned: [...returned, ...queue].map(({ id, text }) => ({ id, text })),
      }),
    );
    void this.memory.update(
      'drafts',
      stored.filter(({ text, returned }) => text || returned.length > 0),
    );
  }
}
