import { imageLine, imagesIn } from '../log/images';
import { type Block, resultText } from '../log/messages';
import type { Setup } from '../log/setup';
import type { BranchState, Entry } from '../log/state';
import type { ModelRequest } from '../ports/model';

const summaryTokens = 1024;

/** The log keeps everything. This decides what the model sees, always in whole turns, so no call loses its result. */
export function visibleEntries(state: BranchState, setup: Setup | undefined): Entry[] {
  const manager = setup?.conversationManager;
  const summarized = manager?.summary ? (state.summary?.before ?? 0) : 0;
  const isWithheld = ({ turn }: Entry): boolean =>
    (state.blocked.has(turn) || state.oversized.has(turn)) && turn !== state.turn?.key;
  const entries = state.entries.slice(Math.max(state.firstVisible, summarized)).filter((entry) => !isWithheld(entry));
  return manager?.window ? lastTurns(entries, manager.window) : entries;
}

export function turnIdsIn(entries: Entry[]): string[] {
  return [...new Set(entries.map((entry) => entry.turn))];
}

function lastTurns(entries: Entry[], amount: number): Entry[] {
  const kept = new Set(turnIdsIn(entries).slice(-amount));
  return entries.filter((entry) => kept.has(entry.turn));
}

export function summaryOf(state: BranchState, setup: Setup): string | undefined {
  return (setup.conversationManager?.summary && state.summary?.text) || undefined;
}

/** The turns that must be summarized before the next reply, and the question from which the rest is sent whole. */
export function dueForSummary(state: BranchState, setup: Setup): { entries: Entry[]; from: string } | undefined {
  const amount = setup.conversationManager?.summary;
  if (!amount) return undefined;
  const visible = visibleEntries(state, setup);
  const kept = lastTurns(visible, amount);
  const entries = visible.slice(0, visible.length - kept.length);
  return entries.length > 0 && kept[0] ? { entries, from: kept[0].turn } : undefined;
}

/** The turns go as a transcript, so the request needs no tools and is legal for every provider. */
export function summaryRequest(entries: Entry[], earlier: string | undefined, { model }: Setup): ModelRequest {
  const lines = entries.flatMap(({ message }) =>
    message.content.flatMap((block) => transcriptLine(message.role, block)),
  );
  const transcript = [...(earlier ? [`Summary of what came before: ${earlier}`] : []), ...lines].join('\n');
  // Limits that suit an answer would cut a summary short.
  const { stopSequences: _stops, maxTokens, ...rest } = model;
  return {
    model: { ...rest, ...(maxTokens && { maxTokens: Math.max(maxTokens, summaryTokens) }) },
    system:
      'Summarize this conversation briefly, in its own language, for an assistant that will continue it. Keep ids, numbers, names, what was changed and what is still open. Reply with the summary alone.',
    messages: [{ role: 'user', content: [{ text: transcript }] }],
    tools: [],
    toolChoice: 'auto',
  };
}

function transcriptLine(role: string, block: Block): string[] {
  if ('text' in block) return [`${role}: ${block.text}`];
  if ('toolUse' in block) return [`${role} called ${block.toolUse.name} with ${JSON.stringify(block.toolUse.input)}`];
  const images = imagesIn([block]).map(imageLine);
  return 'toolResult' in block ? [`result: ${resultText(block.toolResult)}`, ...images] : images;
}
