import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import scriptSchema from '../../resources/script.schema.json';
import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import type { JsonObject } from '../base/json';
import { t } from '../base/l10n';
import { BadFile, type Schemas } from '../base/problems';
import type { Script } from '../providers/script/script';
import { defaultScriptFile, maxFileBytes } from './names';
import { YamlSource } from './yaml/yaml-source';

/** Reads the script that an agent names as its model's id. */
export async function loadScript(agentFile: string, id: string | undefined, schemas: Schemas): Promise<Script> {
  const file = id ? resolve(dirname(agentFile), id) : defaultScriptFile(agentFile);
  if (!id && !existsSync(file)) {
    throw new UserError(
      t`The scripted model reads its replies from ${file}, which does not exist. Write one like the gym example's, or choose another model.`,
    );
  }
  const source = YamlSource.of(file, await readTextFile(file, 'script', maxFileBytes));
  const read = await source.read(scriptSchema as unknown as JsonObject, schemas);
  if ('problems' in read) throw new BadFile(read.problems);
  return read.value as unknown as Script;
}
