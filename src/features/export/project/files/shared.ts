import { inEnglish } from '../../../../base/l10n';
import { shownModelLabel } from '../../../../core/model-names';
import type { Plan } from '../plan';

/* What the projects of both languages say in the same words. */

/** Names the Bedrock model of a project that cannot call its agent's own. */
export const modelVariable = 'AGENT_BEDROCK_MODEL';

export const noAddress = 'Set OPENAI_BASE_URL to the address of the server that has the model.';

export function noModel({ agent, language }: Plan): string {
  const label = inEnglish(() => shownModelLabel(agent.setup.model));
  const maker = language === 'python' ? 'create_model() in main.py' : 'createModel() in main.ts';
  return `No model is named: this project cannot call ${label}. Set ${modelVariable} to the id of a model on Amazon Bedrock, which will then get your data, or return any Strands model from ${maker}.`;
}

/** A .gitignore that also keeps out the database, and the files that lie beside it while it is in use. */
export function gitignoreOf({ databaseFile }: Plan, folders: string[]): string {
  const name = databaseFile?.replace(/[\\*?[\]]/g, '\\$&').replace(/\p{Cc}/gu, '?');
  const data = name ? ['', '-wal', '-shm', '-journal', '-lock'].map((ending) => `/${name}${ending}`) : [];
  return `${[...folders, '.env', ...data].join('\n')}\n`;
}
