import type { Json } from '../../base/json';
import { userEnvironment } from '../../base/processes/environment';
import { Secrets } from '../../base/secrets';
import type { Statement } from '../../core/log/calls';
import type { CodeTool } from '../../core/log/setup';
import { type CodeOutcome, commandOf, type ToolSource } from '../../core/ports/tool-host';
import { withDefaults } from '../../data/bindings';
import { noteSecretsIn, plainContext } from '../../data/context-values';
import { describeUnfinished, type Execution, type RunScope } from '../execution';
import { cutToLimits, type ResultText } from '../result-text';
import { markSecrets, noteWrittenSecrets } from '../secret-rows';
import { takeFromJson } from '../sets';
import { watchUserFile } from './copy/watch-user-file';
import { admitImages } from './images';
import { toolEnvironment } from './tool-environment';

const otherWriterNote =
  'The database file changed while this ran. It went on changing afterwards, so another program writes to it.';

export async function runCodeTool(tool: CodeTool, input: Json, scope: RunScope): Promise<Execution> {
  const origin = scope.origins.get(tool.name)?.code;
  if (!origin) throw new Error(`${tool.name} has no source.`);
  const { source, name, framework } = origin;
  const { data, context, setup } = scope;
  const { limits, foreignKeys } = setup;
  const began = performance.now();
  const started: ToolSource = data.now ? { ...source, holdsClock: true } : source;
  // A framework applies its own defaults. Its schema has only one sample of a default that is computed.
  const given = framework ? input : withDefaults(tool, input);
  // A server at a URL has no copy, so what it did before it failed stands, whatever `effects` says.
  const isRewound = tool.effects === 'database' && commandOf(source).length > 0;
  const codeScope = { ...scope, limits, foreignKeys, isRewound, context: plainContext(context) };
  const call = () => scope.codeHosts.call(started, name, given, codeScope);
  const { result, wroteFile, hasOtherWriter } = await watchUserFile(scope.database, source.protects, call);
  const secrets = noteWrittenSecrets(noteSecretsIn(secretsOf(source), context), data);
  const { values, problem } = result.kind === 'done' ? takeFromJson(tool, result.json ?? result.text, secrets) : {};
  const outcome: CodeOutcome = problem ? { ...result, kind: 'error', message: problem } : result;
  const statements = outcome.statements?.map((sql) => secrets.hide(sql));
  const log = [outcome.log && secrets.hide(outcome.log), hasOtherWriter && otherWriterNote].filter(Boolean).join('\n');
  const details = {
    ms: Math.round(performance.now() - began),
    ...(log && { log }),
    ...(statements?.length && { sql: { statements, parameters: {} } }),
    ...((tool.effects === 'outside' || wroteFile) && { notRewound: true as const }),
  };
  const cut = (text: string): ResultText => cutToLimits([text], undefined, limits);
  if (wroteFile) return { outcome: 'failed', text: explainFileWrite(tool), wroteFile, ...details };
  if (outcome.kind !== 'done') {
    const failure = describeUnfinished(outcome, tool.name, scope, isRewound ? tool : { ...tool, effects: 'outside' });
    return { ...failure, ...cut(secrets.hide(failure.text)), ...details };
  }
  const { text, structured = text, changes, trace } = outcome;
  const { images, notes } = admitImages(outcome.images ?? []);
  const shown = cut(secrets.hideCredentials(text));
  return {
    outcome: 'ok',
    ...shown,
    text: [shown.text, ...notes].filter(Boolean).join('\n'),
    ...(images.length > 0 && { images }),
    structured: secrets.hideCredentialsIn(structured),
    taken: values,
    ...details,
    ...(changes && { changes: markSecrets(changes, secrets) }),
    ...(trace?.length && (changes || trace.some(mayWrite)) && { trace }),
  };
}

/** The credentials that a source's code inherits, and those that its entry gives it. */
export function secretsOf(source: ToolSource): Secrets {
  const secrets = new Secrets().noteInherited(userEnvironment());
  try {
    toolEnvironment(source, secrets);
  } catch {
    // A variable is missing, so the code has not started either.
  }
  return secrets;
}

function mayWrite({ sql }: Statement): boolean {
  return /\b(insert|update|delete|replace)\s/i.test(sql);
}

function explainFileWrite({ name }: CodeTool): string {
  return `${name} failed: the user's database file itself changed while it ran, and that cannot be undone here. Do not call it again. Tell the user to check the file, and to give the tool the branch's copy with databaseEnv. If another program wrote at that moment, they can rerun the call.`;
}
