import { readEnvFiles } from '../../../../base/files/env-files';
import { inheritedEnvironment } from '../../../../base/processes/environment';
import { variableReference } from '../../../../base/processes/variables';
import { isCredentialName } from '../../../../base/secret-values';
import { Secrets } from '../../../../base/secrets';
import type { Program } from '../../../../core/ports/program';

/** The credentials that a program can have: in its environment, in its `env`, and in the .env files of its folder. */
export async function secretsOf({ folder, env = {} }: Pick<Program, 'folder' | 'env'>): Promise<Secrets> {
  const secrets = new Secrets().noteInherited(inheritedEnvironment());
  for (const [name, text] of Object.entries(env))
    secrets.note(
      String(text).replace(variableReference, (_, each, fallback = '') => process.env[each] || fallback),
      [name],
      'file',
    );
  for (const variables of (await readEnvFiles(folder)).values()) secrets.noteInherited(variables);
  return secrets;
}

/** A replay calls no model, so a key that `env` takes from a variable need not be set. */
export function withoutNeedOfKeys(program: Program): Program {
  const env = Object.entries(program.env ?? {}).map(([name, text]) => [
    name,
    text.replace(variableReference, (all, each, fallback) =>
      (process.env[each] ?? fallback) === undefined && [name, each].some(isCredentialName)
        ? 'not-set-in-a-replay'
        : all,
    ),
  ]);
  return { ...program, env: Object.fromEntries(env) };
}
