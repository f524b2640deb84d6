import { syncBuiltinESMExports } from 'node:module';
import readline from 'node:readline';
import promises from 'node:readline/promises';
import { report } from './host-link';

/** Reports the lines that a program reads from its standard input, so that a rerun can give them again. */
export function reportLines(): void {
  for (const module of [readline, promises]) {
    const create = module.createInterface as unknown as (...args: unknown[]) => Reader;
    const createInterface = (...args: unknown[]): Reader => {
      const reader = create(...args);
      // Asking for process.stdin would open it.
      if (reader.input.fd === 0) watch(reader);
      return reader;
    };
    Object.assign(module, { createInterface });
  }
  syncBuiltinESMExports();
}

type Reader = NodeJS.EventEmitter & { input: { fd?: number }; question(...args: unknown[]): unknown };

/** The answer to a question is no `line` event. */
function watch(reader: Reader): void {
  const noted = (text: string): string => {
    report({ kind: 'line', text });
    return text;
  };
  reader.on('line', noted);
  const { question } = reader;
  const isPromised = reader instanceof promises.Interface;
  reader.question = new Proxy(question, {
    apply(_, self, args: unknown[]) {
      if (isPromised) return (question.apply(self, args) as Promise<string>).then(noted);
      const noting = (arg: unknown): unknown => (typeof arg === 'function' ? (text: string) => arg(noted(text)) : arg);
      return question.apply(self, args.map(noting));
    },
  });
}
