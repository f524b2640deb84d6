import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parseYaml } from '../../agent-file/yaml/yaml-document';
import { decodeText } from '../../base/files/text-file';
import { isObject } from '../../base/json';
import { Secrets } from '../../base/secrets';
import type { Context } from '../../core/log/setup';
import { secretsOf } from '../cases/program/run/program-secrets';

/**
 * The secret values of an agent file's context or program, which a prompt, a question or an imported result may repeat. The file
 * is only parsed, so it need not work, and none of its code starts.
 */
export async function readContextSecrets(file: string): Promise<Secrets> {
  const entry: unknown = await readFile(file)
    .then((bytes) => parseYaml(decodeText(bytes)).document.toJS())
    .catch(() => undefined);
  const env = isObject(entry) && isObject(entry.program) ? (entry.program.env ?? {}) : undefined;
  const secrets = isObject(env)
    ? await secretsOf({ folder: dirname(file), env: env as Record<string, string> })
    : new Secrets();
  return secrets.noteContext(isObject(entry) && isObject(entry.context) ? (entry.context as Context) : {});
}
