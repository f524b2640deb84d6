import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { turnsOf } from '../../../src/core/log/fold';
import { callsIn } from '../../../src/core/log/turns';
import type { open } from '../../support/agent';

export const notes = `CREATE TABLE note (id serial PRIMARY KEY, body text); INSERT INTO note (body) VALUES ('first')`;

export const addedIn = ({ changes }) => changes?.tables.flatMap(({ rows }) => rows.map(({ after }) => after));

/** Has the stand-in model make calls, in a new conversation or on a branch, and gives their records. */
export function caller(agent: ReturnType<typeof open>, model: { reply(...replies: object[]): void }) {
  return async (calls: [string, object?][], on?: string) => {
    model.reply({ calls: calls.map(([name, input = {}]) => ({ name, input })) }, { text: 'Done.' });
    const { branch, answer, error } = await agent.ask('Go.', on);
    expect(answer, error?.message).toBe('Done.');
    const turns = turnsOf((await agent.controller.open(branch)).tree, branch);
    return Object.assign(
      callsIn(turns.slice(-1)).map(({ record }) => record),
      { branch },
    );
  };
}

/** The agent files and the conversations in a folder. */
export function storedIn(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('node_modules') && /\.(jsonl|agent\.yaml)$/.test(name))
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('\n');
}
