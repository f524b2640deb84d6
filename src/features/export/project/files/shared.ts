import { own } from '../../../../base/json';
import { inEnglish } from '../../../../base/l10n';
import { shownModelLabel } from '../../../../core/model-names';
import { contextNames } from '../../../../data/bindings';
import { namesSetBy } from '../../../../data/context-values';
import type { Plan } from '../plan';

/* What the files of both languages have in common. */

/** Names the Bedrock model of a project that cannot call its agent's own. */
export const modelVariable = 'AGENT_BEDROCK_MODEL';

/** Holds the prompt of an agent that has a `systemFile`. The user's own name for it could be one of the project's. */
export const promptFile = 'prompt.md';

export const missingAddressMessage = 'Set OPENAI_BASE_URL to the address of the server that has the model.';

export function missingModelMessage({ agent, language }: Plan): string {
  const label = inEnglish(() => shownModelLabel(agent.setup.model));
  const maker = language === 'python' ? 'create_model() in main.py' : 'createModel() in main.ts';
  return `No model is named: this project cannot call ${label}. Set ${modelVariable} to the id of a model on Amazon Bedrock, which will then get your data, or return any Strands model from ${maker}.`;
}

/** A .gitignore that also keeps out the database, and the files that lie beside it while it is in use. */
export function gitignoreText({ databaseFile, postgres }: Plan, folders: string[]): string {
  const name = databaseFile?.replace(/[\\*?[\]]/g, '\\$&').replace(/\p{Cc}/gu, '?');
  const data = name
    ? ['', ...(postgres ? [] : ['-wal', '-shm', '-journal', '-lock'])].map((ending) => `/${name}${ending}`)
    : [];
  return `${[...folders, '.env', ...data].join('\n')}\n`;
}

export function toolsHeading({ postgres }: Plan): string {
  const parameters = postgres
    ? 'The SQL names its parameters in order: :name is an argument and $name a context value'
    : 'In SQL, :name is an argument and $name a value of the context';
  return `The tools. ${parameters}. In a result, {name} is a column.`;
}

/** What a project knows about the agent file's context. `trial` has null in place of each secret. */
export function contextSettings({ agent, tools, variables }: Plan) {
  const entries = Object.entries(agent.context);
  const hasCode = tools.some(({ kind }) => kind === 'module' || kind === 'python');
  const [inFile, settable] = [Object.keys(agent.context), namesSetBy(tools)];
  return {
    required: inFile.filter((name) => !settable.includes(name)),
    /** A name that only a tool sets has no type in the file. As an `id`, a plain whole number is an integer. */
    types: Object.fromEntries([
      ...entries.map(([name, value]) => [name, typeof (value ?? '')]),
      ...settable.filter((name) => own(agent.context, name) == null).map((name) => [name, 'id']),
    ]),
    variables: Object.fromEntries(variables.context),
    /** The names that `--set` takes. Undefined when the user's code could read any. */
    known: hasCode ? undefined : [...new Set([...inFile, ...tools.flatMap(contextNames), ...settable])],
    trial: Object.fromEntries(entries.map(([name, value]) => [name, variables.context.has(name) ? null : value])),
  };
}
