import type { Attributes } from './otlp-json';

/** Leaves out what an earlier span holds. Each request repeats the last, so a file would grow with their square. */
export class Repeats {
  private readonly firstSteps = new Map<string, string>();
  private lastMessages: string[] = [];

  /** A text that is not new becomes the step that has it: `gen_ai.NAME` gives way to `spotter.NAME.step`. */
  once(step: string, texts: Record<string, string | undefined>): Attributes {
    const entries = Object.entries(texts).map(([key, text]) => {
      const first = text && this.firstSteps.get(`${key} ${text}`);
      if (first) return [`${key.replace(/^gen_ai/, 'spotter')}.step`, first];
      this.firstSteps.set(`${key} ${text}`, step);
      return [key, text];
    });
    return Object.fromEntries(entries);
  }

  /** Those that the last request lacked, wherever they stand, since a history may be trimmed. The last is always kept. */
  newMessages(all: object[]): Attributes {
    const messages = all.map((message) => JSON.stringify(message));
    let next = 0;
    const added = messages.filter((message, index) => {
      const at = this.lastMessages.indexOf(message, next);
      if (at >= 0) next = at + 1;
      return at < 0 || index === messages.length - 1;
    });
    this.lastMessages = messages;
    return {
      'gen_ai.input.messages': `[${added.join(',')}]`,
      'spotter.input.repeated': messages.length - added.length || undefined,
    };
  }
}
