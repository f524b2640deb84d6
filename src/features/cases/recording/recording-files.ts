import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import recordingSchema from '../../../../resources/recording.schema.json';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { writeWhole } from '../../../base/files/write-whole';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { BadFile, type Schemas } from '../../../base/problems';
import { type Case, questionsOf } from '../case';
import { folderOf } from '../file/cases-file';
import { yamlText } from '../yaml-text';
import { replaceMarksWithPaths, replacePathsWithMarks } from './path-marks';
import type { Recording } from './recording';

const suffix = '.recording.yaml';
const maxRecordingBytes = 8 * 2 ** 20;
const inlineKeys = ['input', 'rows', 'set'];
const heading = '# Written by Spotter. "spotter test --record" renews it.\n';

export type StoredRecording = Recording & { file: string };
type Stored = Recording & { case: string };
type Owner = Pick<Case, 'name' | 'ask' | 'file' | 'agent' | 'casesInFile'>;

/** The recordings of cases, a file each. One run reads each file once. */
export class Recordings {
  private readonly read = new Map<string, Promise<Stored>>();
  private readonly writeLimit = pLimit(1);

  constructor(private readonly schemas: Schemas) {}

  async load(owner: Owner): Promise<StoredRecording | undefined> {
    const file = await this.fileOf(owner, 'read');
    if (!file) return undefined;
    return { ...mapTexts(await this.readFile(file), (text) => replaceMarksWithPaths(text, owner.agent)), file };
  }

  /** Saves one at a time, so that two cases with similar names do not choose the same file. Resolves to the file. */
  save(owner: Owner, recording: Recording, mode?: number): Promise<string> {
    return this.writeLimit(() => this.write(owner, recording, mode));
  }

  /** Writes a renamed case's name into its recording, so that no other case can take it. */
  async claim(owner: Owner): Promise<void> {
    const file = await this.fileOf(owner, 'read');
    const stored = file && (await this.readFile(file).catch(() => undefined));
    if (!file || !stored || readsAlike(stored.case, owner.name)) return;
    await writeWhole(file, heading + yamlText({ ...stored, case: owner.name }, inlineKeys));
    this.read.delete(file);
  }

  async delete(owner: Owner): Promise<void> {
    const file = await this.fileOf(owner, 'replace');
    if (file) await rm(file);
  }

  private async write(owner: Owner, recording: Recording, mode: number | undefined): Promise<string> {
    const { now, passedOn, ...portable } = mapTexts(recording, (text) => replacePathsWithMarks(text, owner.agent));
    const text = heading + yamlText({ spotter: 1, case: owner.name, now, passedOn, ...portable }, inlineKeys);
    if (Buffer.byteLength(text) > maxRecordingBytes) {
      throw new UserError(
        t`The recording would be larger than the limit of 8 MB. Lower limits.resultBytes, or split the case.`,
      );
    }
    const file = (await this.fileOf(owner, 'replace')) ?? freeFile(owner);
    await writeWhole(file, text, mode);
    this.read.delete(file);
    return file;
  }

  /**
   * A renamed case finds its recording by its questions. If several cases have those questions, they are matched to the
   * unclaimed recordings in order, and may read them but not replace them.
   */
  private async fileOf(owner: Owner, purpose: 'read' | 'replace'): Promise<string | undefined> {
    const folder = folderOf(owner.file);
    const usual = join(folder, slugOf(owner.name) + suffix);
    const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(suffix));
    // Similar names were numbered as they were saved: x, x-2, x-10.
    const files = names
      .map((name) => basename(name, suffix))
      .sort(new Intl.Collator('en', { numeric: true }).compare)
      .map((stem) => join(folder, stem + suffix));
    const others = new Map<string, Stored>();
    for (const file of files.includes(usual) ? [usual, ...files] : files) {
      const stored = await this.readFile(file).catch(() => undefined);
      if (stored ? readsAlike(stored.case, owner.name) : file === usual) return file;
      if (stored) others.set(file, stored);
    }
    const orphans = [...others].filter(
      ([, stored]) =>
        readsAlike(stored.given ?? stored.turns.map(({ ask }) => ask), owner.ask) &&
        !owner.casesInFile.some(({ name }) => readsAlike(name, stored.case)),
    );
    const claimants = owner.casesInFile.filter(
      (each) =>
        readsAlike(questionsOf(each), owner.ask) &&
        ![...others.values()].some((stored) => readsAlike(stored.case, each.name)),
    );
    if (purpose === 'replace' && claimants.length > 1) return undefined;
    return orphans[claimants.findIndex(({ name }) => name === owner.name)]?.[0];
  }

  private readFile(file: string): Promise<Stored> {
    const reading =
      this.read.get(file) ??
      readTextFile(file, 'recording', maxRecordingBytes).then(async (text) => {
        const read = await YamlSource.of(file, text).read(recordingSchema as unknown as JsonObject, this.schemas);
        if ('value' in read) return read.value as unknown as Stored;
        throw new BadFile(
          read.problems.map((problem) => ({ ...problem, message: t`${problem.message} Or record the case again.` })),
        );
      });
    this.read.set(file, reading);
    return reading;
  }
}

/** Compares under Unicode normalization, since editors differ in how they store accents. */
function readsAlike(one: string | string[], other: string | string[]): boolean {
  return JSON.stringify(one).normalize() === JSON.stringify(other).normalize();
}

/** A name that every file system takes. */
function slugOf(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.join('-').slice(0, 60).replace(/-$/, '');
  return /^(con|prn|aux|nul|(com|lpt)\d)$/.test(slug) ? `case-${slug}` : slug || 'case';
}

function freeFile({ file, name }: Owner): string {
  for (let number = 1; ; number++) {
    const path = join(folderOf(file), `${slugOf(name)}${number > 1 ? `-${number}` : ''}${suffix}`);
    if (!existsSync(path)) return path;
  }
}

/** Questions, the prompt and descriptions stay as the user wrote them, unless a program wrote them. */
function mapTexts(recording: Recording, change: (text: string) => string): Recording {
  const changed = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? change(each) : each));
  if (recording.given) return { ...changed(recording), given: recording.given };
  return { ...recording, turns: recording.turns.map((turn) => ({ ...changed(turn), ask: turn.ask })) };
}
