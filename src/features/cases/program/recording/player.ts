import { t } from '../../../../base/l10n';
import { summarize } from '../../../../base/text';
import type { BranchState } from '../../../../core/log/state';
import type { ModelOutcome } from '../../../../core/ports/model';
import type { Mismatch } from '../../case';
import { type RecordedConversation, rawReplyOf } from '../../recording/recording';
import { asRecorded, mapStrings, recordedReplies, sentIn } from './conversations';
import { idMasksIn, matchTemplate, type NewIds, withIds } from './templates';
import { idsIn } from './unsteady';

/** Pairs each conversation of a running program with a recorded one, and gives it that one's replies in order. */
export class Player {
  /** What the recording's new ids are in this run. */
  readonly ids: NewIds = new Map();
  /** The branch that was given each recorded conversation. */
  readonly branches = new Map<RecordedConversation, string>();
  /** Why it had no reply to give, which ends the program. */
  refusal?: Mismatch;
  private readonly templates: Map<RecordedConversation, Map<string, string>>;

  /** A sample is played on a recording that is not yet masked. It has the `originals` of the ids to fall back on. */
  constructor(
    readonly recorded: RecordedConversation[],
    private readonly originals?: NewIds,
  ) {
    this.templates = new Map(recorded.map((conversation) => [conversation, sentIn(conversation)]));
  }

  /** The branch of the conversation that ended last in the recording. */
  get lastBranch(): string | undefined {
    return this.recorded.map((each) => this.branches.get(each)).at(-1);
  }

  reply(branch: string, state: BranchState): ModelOutcome {
    const actual = asRecorded(state, true);
    const sent = sentIn(actual);
    const [turn, question] = [actual.turns.length - 1, actual.turns.at(-1)?.ask ?? ''];
    const recorded = this.recordedFor(branch, sent);
    const wanted = recorded?.turns[turn];
    if (!recorded || !wanted || !(this.originals ?? matchTemplate(question.normalize(), wanted.ask.normalize()))) {
      const message = t`The program asks a question that was not recorded: ${summarize(question, 200)}`;
      return this.refuse(message, wanted?.ask ?? '', question);
    }
    this.branches.set(recorded, branch);
    for (const [place, template] of this.templates.get(recorded) ?? []) this.learnIds(sent.get(place), template);

    const position = recordedReplies(actual).filter(({ brought }) => !brought).length;
    const replies = recordedReplies(recorded).filter(({ brought }) => !brought);
    const reply = replies[position - 1];
    if (!reply || !wanted.replies.includes(reply))
      return this.refuse(t`The turns no longer take the same number of replies.`, `${replies.length}`, `${position}`);
    const calls = reply.calls?.map(({ tool, input, broken, written }) => ({ tool, input, broken, written }));
    const filled = mapStrings({ text: reply.text, calls }, (text) => this.fill(text));
    const [unknown] = idMasksIn(JSON.stringify(filled));
    if (!unknown) return { reply: rawReplyOf({ ...filled, stopReason: reply.stopReason }) };
    const message = t`The next reply passes on an id that each run makes anew, and it cannot be told which this run made. If that lasts, run the case live.`;
    return this.refuse(message, unknown, '');
  }

  /** Nothing names a conversation, so a new one gets the unused recording that begins most like it. */
  private recordedFor(branch: string, sent: Map<string, string>): RecordedConversation | undefined {
    const own = this.recorded.find((each) => this.branches.get(each) === branch);
    if (own) return own;
    const [best] = this.recorded
      .filter((each) => !this.branches.has(each))
      .map((each) => ({ each, likeness: this.likeness(each, sent) }))
      .sort((one, other) => other.likeness - one.likeness);
    return best?.each;
  }

  /** The question counts for more than the prompt and all the tools. */
  private likeness(recorded: RecordedConversation, sent: Map<string, string>): number {
    let sum = 0;
    for (const [place, text] of sent) {
      const template = this.templates.get(recorded)?.get(place);
      if (template === undefined) continue;
      const fitting = [template, this.fill(template)].filter((each) => matchTemplate(text, each)).length;
      // A sample's times are not masked yet.
      sum +=
        (fitting + Number(withoutDigits(text) === withoutDigits(this.fill(template)))) *
        (place.endsWith(' ask') ? sent.size : 1);
    }
    return sum;
  }

  private learnIds(text: string | undefined, template: string): void {
    const unknown = new Set(idMasksIn(template).filter((mask) => !this.ids.has(mask)));
    if (text === undefined || unknown.size === 0) return;
    // Rows that come in another order each time would give each other's ids.
    if (!this.originals && unknown.size > 1 && /\{\{any\}\}|\{\{value\}\}.*\{\{value\}\}/s.test(template)) return;
    const found = matchTemplate(text, template) ?? (this.originals && idsByPosition(text, template, this.originals));
    for (const [mask, id] of found ?? []) if (unknown.has(mask)) this.ids.set(mask, id);
  }

  private fill(text: string): string {
    return withIds(withIds(text, this.ids), this.originals ?? this.ids);
  }

  private refuse(message: string, expected: string, actual: string): ModelOutcome {
    this.refusal ??= { message, expected, actual };
    return { failure: { kind: 'refused_request', message, retries: 0 } };
  }
}

/** A sample's text can differ in more than its ids, as in a time, and still have them in the same order. */
function idsByPosition(text: string, template: string, originals: NewIds): NewIds | undefined {
  const [then, now] = [idsIn(withIds(template, originals)), idsIn(text)];
  if (then.length !== now.length) return undefined;
  return new Map(idMasksIn(template).map((mask) => [mask, now[then.indexOf(originals.get(mask) ?? '')] ?? mask]));
}

function withoutDigits(text: string): string {
  return text.replace(/[\d.]+/g, '');
}
