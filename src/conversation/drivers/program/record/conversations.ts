import { summarize } from '../../../../base/text';
import type { Writer } from '../../../writer';
import { Diverged, type Replay } from '../replay/replay';
import type { Addition } from './addition';
import { ProgramConversation } from './conversation';
import { type Part, sharedLength } from './history';
import type { ProgramData } from './program-data';

/** The conversations of one run of a program. Nothing in a request names its conversation, so its history must. */
export class Conversations {
  /** In a rerun, the one that leaves the recorded path. */
  readonly target?: ProgramConversation;
  /** In the order in which they were last active. */
  private readonly known = new Set<ProgramConversation>();

  /** `branch` is for the first conversation, or for the target, if it has one already. */
  constructor(
    private readonly writer: Writer,
    private readonly data: ProgramData,
    private readonly replay?: Replay,
    private readonly branch?: string,
  ) {
    this.target = replay && new ProgramConversation(writer, data, replay.target, branch);
  }

  /** Those that have a branch of this run's, the last active one last. */
  get logged(): ProgramConversation[] {
    const unreached = this.target && !this.known.has(this.target) ? [this.target] : [];
    return [...unreached, ...this.known].filter(({ branch }) => branch);
  }

  /** The conversation that a request goes on with, or a new one, and what the request adds to it. */
  place(parts: Part[], offersTools: boolean): { conversation: ProgramConversation; addition: Addition } {
    const [best] = [...this.known]
      .flatMap((conversation) => {
        const addition = conversation.additionOf(parts, offersTools);
        return addition ? { conversation, addition } : [];
      })
      .reverse()
      .sort((a, b) => b.addition.score - a.addition.score);
    const { conversation, addition } = best ?? { conversation: this.begin(parts), addition: { results: [], parts } };
    const repeated = sharedLength(conversation.unanswered, addition.parts);
    conversation.unanswered = addition.parts;
    conversation.offersTools = offersTools;
    this.known.add(conversation);
    return { conversation, addition: { results: addition.results, parts: addition.parts.slice(repeated) } };
  }

  noteActive(conversation: ProgramConversation): void {
    if (this.known.delete(conversation)) this.known.add(conversation);
  }

  /** Rows have just been found, and they may be those of any call that is running. */
  noteRows(): void {
    const all = [...this.known];
    for (const conversation of all) conversation.hasOverlap ||= all.some((other) => conversation.overlaps(other));
  }

  private begin(parts: Part[]): ProgramConversation {
    const { writer, data, replay, target } = this;
    if (!replay)
      return new ProgramConversation(writer, data, undefined, this.known.size === 0 ? this.branch : undefined);
    const recorded = replay.claim(parts);
    const [question] = parts;
    if (!recorded && replay.missing && question?.kind === 'question')
      throw new Diverged({ step: replay.missing.id, how: 'question', text: summarize(question.text, 200) });
    return target && recorded === replay.target ? target : new ProgramConversation(writer, data, recorded);
  }
}
