import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { formatBytes } from '../../base/text';
import type { ModelFailure } from '../../core/ports/model';
import { failure } from '../shared/failure';
import { expandHome, type LocalModels } from './models';

const magic = 'GGUF';

/** The GGUF file that a `model.id` stands for, or why there is none. */
export async function locateModel(
  id: string | undefined,
  baseFolder: string,
  models: LocalModels,
): Promise<{ file: string } | { failure: ModelFailure }> {
  const known = models.find(id);
  if (known) {
    const { name, label, bytes } = known;
    if (await models.isDownloaded(name)) return checkGguf(models.pathOf(name), t`Delete it, and download it again.`);
    const message = t`${label} is not on this computer yet. Download it once (${formatBytes(bytes)}) to use it.`;
    return { failure: { ...failure('needs_download', message), download: { name, bytes } } };
  }
  const names = models.catalogue.map((model) => model.name).join(', ');
  const nextStep = t`Set model.id to ${names} or the path of a .gguf file.`;
  if (id && /\.gguf$|[\\/]/i.test(id)) return checkGguf(resolve(baseFolder, expandHome(id)), nextStep);
  return { failure: failure('wrong_model', t`There is no local model named "${String(id)}". ${nextStep}`) };
}

async function checkGguf(file: string, nextStep: string): Promise<{ file: string } | { failure: ModelFailure }> {
  const problem = await firstBytes(file).then(
    (start) => (start === magic ? undefined : t`${file} is not a GGUF model.`),
    (error: unknown) =>
      codeOf(error) === 'ENOENT' ? t`${file} does not exist.` : t`${file} cannot be read (${messageOf(error)}).`,
  );
  return problem ? { failure: failure('wrong_model', `${problem} ${nextStep}`) } : { file };
}

async function firstBytes(file: string): Promise<string> {
  const handle = await open(file);
  try {
    return (await handle.read(Buffer.alloc(magic.length), 0, magic.length, 0)).buffer.toString('latin1');
  } finally {
    await handle.close();
  }
}
