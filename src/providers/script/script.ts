import type { Json } from '../../base/json';

/** The replies of a scripted model, once they have passed resources/script.schema.json. */
export interface Script {
  turns: { ask?: string; replies: ScriptedReply[] }[];
}

export interface ScriptedReply {
  text?: string;
  calls?: { tool: string; input?: Json }[];
  stopReason?: string;
}

function normalizeQuestion(question: string): string {
  return question.normalize().trim().replace(/\s+/g, ' ').toLowerCase();
}

export function repliesFor(script: Script, question: string): ScriptedReply[] | undefined {
  const written = script.turns.find(
    ({ ask }) => ask !== undefined && normalizeQuestion(ask) === normalizeQuestion(question),
  );
  return (written ?? script.turns.find(({ ask }) => ask === undefined))?.replies;
}

export function questionsOf(script: Script): string[] {
  return script.turns.flatMap(({ ask }) => ask ?? []);
}
