import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import { type CatalogueModel, catalogue } from './catalogue';
import { type DownloadOptions, downloadFile, hubUrl, sizeOf } from './download';

export class DownloadCancelled extends UserError {
  constructor() {
    super(t`The download was cancelled. It goes on from here next time.`);
  }
}

/** The models that Spotter can download, and the folder where the editor and the command line both keep them. */
export class LocalModels {
  readonly folder: string;
  /** The first is the default. */
  readonly catalogue: readonly CatalogueModel[];

  constructor(options: { folder?: string; catalogue?: readonly CatalogueModel[] } = {}) {
    this.folder = resolve(options.folder ?? modelsFolder(process.platform, process.env, homedir()));
    this.catalogue = options.catalogue ?? catalogue;
  }

  /** With no name, the default model. */
  find(name?: string): CatalogueModel | undefined {
    return name === undefined ? this.catalogue[0] : this.catalogue.find((model) => model.name === name);
  }

  pathOf(name: string): string {
    return join(this.folder, this.named(name).file);
  }

  /** A download appears only once it is whole. A file of another size is the same model, converted here. */
  async isDownloaded(name: string): Promise<boolean> {
    return (await sizeOf(this.pathOf(name))) !== undefined;
  }

  /** Resolves to the file's path. Rejects with a UserError, or with the signal's reason once that is aborted. */
  async download(name: string, options: DownloadOptions = {}): Promise<string> {
    const model = this.named(name);
    const path = this.pathOf(name);
    await downloadFile({ ...model, url: hubUrl(model.repository, model.revision, model.file) }, path, options);
    return path;
  }

  private named(name: string): CatalogueModel {
    const model = this.find(name);
    if (model) return model;
    const names = this.catalogue.map((known) => known.name).join(', ');
    throw new UserError(t`There is no local model named "${name}". The models are: ${names}.`);
  }
}

export function modelsFolder(platform: NodeJS.Platform, environment: NodeJS.ProcessEnv, home: string): string {
  if (environment.SPOTTER_MODELS) return expandHome(environment.SPOTTER_MODELS, home);
  if (platform === 'darwin') return join(home, 'Library', 'Caches', 'spotter', 'models');
  if (platform === 'win32')
    return join(environment.LOCALAPPDATA || join(home, 'AppData', 'Local'), 'spotter', 'models');
  return join(environment.XDG_CACHE_HOME || join(home, '.cache'), 'spotter', 'models');
}

export function expandHome(path: string, home: string = homedir()): string {
  return /^~($|[\\/])/.test(path) ? join(home, path.slice(1)) : path;
}
