import { type Json, sameJson } from '../../../../base/json';
import type { BranchState } from '../../../../core/log/state';
import { repliesIn } from '../../../../core/log/turns';
import {
  type RecordedConversation,
  type RecordedReply,
  type Recording,
  type RequestSettings,
  recordedTurn,
  requestSettingsOf,
} from '../../recording/recording';

/* A file gives a reply only the settings that have changed. Here every reply has them all. */

const noSettings: RequestSettings = { tools: [], toolChoice: 'auto' };

export function recordedReplies({ turns }: RecordedConversation): RecordedReply[] {
  return turns.flatMap(({ replies }) => replies);
}

/** A conversation as it would be recorded. With `isAsking`, it ends in a blank for the reply that it waits for. */
export function asRecorded({ turns, setup }: BranchState, isAsking = false): RecordedConversation {
  const conversation = { ...noSettings, turns: turns.map(recordedTurn) };
  const replies = recordedReplies(conversation);
  for (const [at, step] of repliesIn(turns).entries()) {
    const brought = step.event.author === 'program' || undefined;
    Object.assign(replies[at] ?? {}, { brought, settings: step.setup && requestSettingsOf(step.setup) });
  }
  if (isAsking && setup)
    conversation.turns.at(-1)?.replies.push({ stopReason: '', settings: requestSettingsOf(setup) });
  return conversation;
}

export function settingsOf({ settings }: RecordedReply): RequestSettings {
  return { ...noSettings, ...settings, system: settings?.system ?? '' };
}

/** In the order in which they ended. */
export function conversationsIn(recording: Recording): RecordedConversation[] {
  return [...(recording.others ?? []), recording].map(({ system, tools, toolChoice, turns }) => {
    const conversation = { ...noSettings, turns: structuredClone(turns) };
    let settings: RequestSettings = { system, tools, toolChoice };
    for (const reply of recordedReplies(conversation)) reply.settings = settings = { ...settings, ...reply.settings };
    return conversation;
  });
}

export function recordingWith(conversations: RecordedConversation[], model: string, given: string[]): Recording {
  const others = conversations.map(withChangesOnly);
  const last = others.pop() ?? { ...noSettings, turns: [] };
  return { model, given, ...last, others: others.length > 0 ? others : undefined };
}

function withChangesOnly(whole: RecordedConversation): RecordedConversation {
  const { turns } = structuredClone(whole);
  const replies = recordedReplies({ ...whole, turns });
  const all = replies.map(settingsOf);
  for (const [at, reply] of replies.entries()) {
    const before: Record<string, unknown> = { ...(all[at - 1] ?? all[at]) };
    const changed = Object.entries(all[at] ?? {}).filter(([key, value]) => !sameJson(value, before[key]));
    reply.settings = changed.length > 0 ? Object.fromEntries(changed) : undefined;
  }
  const { system, tools, toolChoice } = all[0] ?? noSettings;
  return { system: system || undefined, toolChoice, tools, turns };
}

/** Changes each text that the program sent. A text's `place` is the same in every run of the conversation. */
export function mapSent(
  conversation: RecordedConversation,
  change: (text: string, place: string) => string,
): RecordedConversation {
  const mapReply = (reply: RecordedReply, place: string): RecordedReply => {
    const { system = '', tools, toolChoice } = settingsOf(reply);
    const settings = {
      system: change(system, `${place} system`),
      toolChoice,
      tools: tools.map((tool) => mapStrings(tool, (text, path) => change(text, `${place} ${tool.name}${path}`))),
    };
    const text = reply.brought && reply.text ? change(reply.text, `${place} text`) : reply.text;
    const calls = reply.calls?.map((call, at) => ({
      ...call,
      result: call.result && change(call.result, `${place} result ${at}`),
    }));
    return { ...reply, settings, text, calls };
  };
  const turns = conversation.turns.map(({ ask, replies }, turn) => ({
    ask: change(ask, `${turn} ask`),
    replies: replies.map((reply, at) => mapReply(reply, `${turn}.${at}`)),
  }));
  return { ...conversation, turns };
}

/** By place, the texts that the program sent. */
export function sentIn(conversation: RecordedConversation): Map<string, string> {
  const texts = new Map<string, string>();
  mapSent(conversation, (text, place) => texts.set(place, text) && text);
  return texts;
}

export function mapStrings<T>(value: T, change: (text: string, path: string) => string, path = ''): T {
  if (typeof value === 'string') return change(value, path) as T;
  if (typeof value !== 'object' || value === null) return value;
  const inner = (each: Json, key: string | number): Json => mapStrings(each, change, `${path}/${key}`);
  if (Array.isArray(value)) return value.map(inner) as T;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each, key)])) as T;
}
