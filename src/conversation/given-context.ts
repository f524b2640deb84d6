/** Context values from `--set`, a case or a launch stay with their branch, so that it never goes on as another user. */

import { UserError } from '../base/errors';
import { own } from '../base/json';
import { t } from '../base/l10n';
import { isSecret } from '../base/secret-values';
import { suggestion } from '../base/suggest';
import { summarize } from '../base/text';
import type { Agent } from '../core/agent';
import { conversationOf, numberOf } from '../core/log/event-tree';
import type { LogEvent } from '../core/log/events';
import { fold } from '../core/log/fold';
import { lastSetAt, setValuesIn } from '../core/log/fold-sets';
import type { SetValues } from '../core/log/set-values';
import type { Context, Setup } from '../core/log/setup';
import type { Sealer } from '../core/ports/store';
import { contextNames } from '../data/bindings';
import { namesSetBy, plainContext } from '../data/context-values';
import type { RunOptions } from './commands';

/** The agent with these values in place of its file's, and with a setup that records them. */
export function withContext(agent: Agent, given: Context = {}): Agent {
  const context = { ...agent.context, ...given };
  // A given null is not stored: it reads back as null anyway, and it may mark a missing secret.
  const stored = Object.entries(context).filter(([name, value]) => !isSecret(name, value) && own(given, name) !== null);
  const names = Object.keys(given).sort();
  const { context: _context, given: _given, ...rest } = agent.setup;
  const setup: Setup = {
    ...rest,
    ...(stored.length > 0 && { context: Object.fromEntries(stored) }),
    ...(names.length > 0 && { given: names }),
  };
  return { ...agent, setup, context };
}

/** The agent as it goes on from `path`: with the values that the branch was given, and then the command's. */
export function withBranchContext(
  agent: Agent,
  path: LogEvent[],
  options: RunOptions,
  sealer: Sealer,
  redo?: { context?: Context; steps: { setup: Setup | undefined }[] },
): Agent {
  const before = redo ? redo.steps[0]?.setup : setupAfter(path);
  const given = { ...(redo?.context ?? givenIn(before)), ...options.context };
  return withReplacements(withSecretsNoted(withContext(agent, given), sealer), path, before, options);
}

/** Notes which set values the given ones replace: those of the calls that ran before `givenAt`. */
function withReplacements(
  agent: Agent,
  path: LogEvent[],
  before: Setup | undefined,
  { context = {}, givenAt }: RunOptions,
): Agent {
  const replaced = { ...before?.replaced };
  for (const name of Object.keys(context)) {
    const ranAt = lastSetAt(fold(path), name);
    const isEarlier =
      ranAt && givenAt && conversationOf(ranAt) === conversationOf(givenAt) && numberOf(ranAt) < numberOf(givenAt);
    if (isEarlier) replaced[name] = ranAt;
  }
  return Object.keys(replaced).length > 0 ? { ...agent, setup: { ...agent.setup, replaced } } : agent;
}

/** Adds a digest of the secrets to the setup, so that a standing approval also ends when a secret changes. */
function withSecretsNoted(agent: Agent, sealer: Sealer): Agent {
  const secrets = Object.entries(agent.context).filter(([name, value]) => isSecret(name, value));
  if (secrets.length === 0) return agent;
  return { ...agent, setup: { ...agent.setup, secrets: sealer.digest(JSON.stringify(secrets.sort())) } };
}

/** With a misspelt name, the agent would run as the file's user. Modules and Python can read any name. */
export function requireKnownNames({ context, setup }: Agent, given: Context = {}): void {
  if (setup.tools.some(({ kind, enabled }) => enabled && (kind === 'module' || kind === 'python'))) return;
  const known = [
    ...new Set([...Object.keys(context), ...setup.tools.flatMap(contextNames), ...namesSetBy(setup.tools)]),
  ];
  const unknown = Object.keys(given).find((name) => given[name] !== null && !known.includes(name));
  if (unknown === undefined) return;
  const names = known.length > 0 ? t`The names are: ${known.join(', ')}.` : t`The agent uses none.`;
  throw new UserError(
    t`There is no context value named "${unknown}", and no tool reads one.${suggestion(unknown, known)} ${names}`,
  );
}

/**
 * The values that a branch was given. A secret is not stored, so it is null: the file's value could be another user's.
 */
export function givenIn({ context = {}, given = [] }: Partial<Setup> = {}): Context {
  return Object.fromEntries(given.map((name) => [name, own(context, name) ?? null]));
}

/** Those of them that no tool has set since. */
export function givenInForce(path: readonly LogEvent[]): Context {
  const set = setValuesIn(fold(path));
  return Object.fromEntries(Object.entries(givenIn(setupAfter(path))).filter(([name]) => !Object.hasOwn(set, name)));
}

/** Set values, to be given to a conversation that lacks their steps. A secret is null, as in `givenIn`. */
export function asGiven(values: SetValues = {}): Context {
  const cells = Object.entries(values).map(([name, set]) => [name, 'value' in set ? set.value : null]);
  return plainContext(Object.fromEntries(cells));
}

export function setupAfter(path: readonly LogEvent[]): Setup | undefined {
  return path.findLast((event) => event.type === 'setup')?.setup;
}

export function givenNotice(given: Context): string | undefined {
  const entries = Object.entries(given);
  const values = entries.flatMap(([name, value]) =>
    value === null ? [] : `${name} = ${summarize(JSON.stringify(value), 60)}`,
  );
  const lacking = entries.flatMap(([name, value]) => (value === null ? name : []));
  const sentences = [
    values.length > 0 && t`This branch has its own context: ${values.join(', ')}.`,
    lacking.length > 0 &&
      t`This branch has no value for ${lacking.join(', ')}. A secret is not stored: give it again with --set, or in launch.json.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
