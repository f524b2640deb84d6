import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { chosenFolder, outputOf, programFolders, programIn } from './folders';

/** The first version that lets an ordinary role set `session_replication_role`. */
export const oldestForCopies = 15;

export const clientPrograms = ['pg_dump', 'pg_restore', 'psql'];
export const allPrograms = ['initdb', 'postgres', ...clientPrograms];

export interface Installation {
  folder: string;
  major: number;
}

export interface Need {
  programs: string[];
  from: number;
  to?: number;
  /** Without it, the oldest that will do. */
  prefersNewest?: boolean;
}

interface Found extends Installation {
  /** Those that run, and are of that version. */
  programs: string[];
}

/** Finds PostgreSQL's programs on this computer. */
export class Programs {
  private found: Found[] = [];

  async find(need: Need): Promise<Installation> {
    // It looks again before it fails, since the user may have installed them meanwhile.
    if (!best(this.found, need)) this.found = (await Promise.all((await programFolders()).map(examine))).flat();
    return this.known(need);
  }

  /** As of the last look. */
  known(need: Need): Installation {
    const installation = best(this.found, need);
    if (installation) return installation;
    throw new UserError(() => [needed(need), foundInstead(this.found, need), howToInstall(need.from)].join(' '));
  }
}

function best(found: Found[], { programs, from, to = Infinity, prefersNewest }: Need): Installation | undefined {
  return found
    .filter((each) => each.major >= from && each.major <= to && programs.every((name) => each.programs.includes(name)))
    .sort((a, b) => (prefersNewest ? b.major - a.major : a.major - b.major))[0];
}

async function examine(folder: string): Promise<Found[]> {
  const majors = await Promise.all(
    allPrograms.map(async (name) => Number(/\) (\d+)/.exec(await outputOf(programIn(folder, name), '--version'))?.[1])),
  );
  return [...new Set(majors.filter(Boolean))].map((major) => ({
    folder,
    major,
    programs: allPrograms.filter((_, at) => majors[at] === major),
  }));
}

function needed({ programs, from, to }: Need): string {
  const names = programs.join(', ');
  if (to === undefined) return t`A copy of this database needs the programs of PostgreSQL ${from} or later (${names}).`;
  return t`A copy of this database needs the programs of PostgreSQL ${from === to ? from : `${from}–${to}`} (${names}).`;
}

function foundInstead(found: Found[], need: Need): string {
  const each = found.map(({ folder, major, programs }) => {
    const missing = need.programs.filter((name) => !programs.includes(name)).join(', ');
    return missing ? t`Version ${major} in ${folder} lacks ${missing}.` : t`${folder} has version ${major}.`;
  });
  const chosen = chosenFolder();
  return [
    ...(each.length > 0 ? each : [t`None was found.`]),
    ...(chosen ? [t`Spotter looked only in ${chosen}, which SPOTTER_POSTGRES names.`] : []),
  ].join(' ');
}

function howToInstall(major: number): string {
  const commands: Partial<Record<NodeJS.Platform, string[]>> = {
    darwin: [`brew install postgresql@${major}`],
    win32: [`winget install PostgreSQL.PostgreSQL.${major}`],
  };
  const [first, second = `conda install -c conda-forge postgresql=${major}`] = commands[process.platform] ?? [
    `apt install postgresql-${major}`,
  ];
  return t`Install them with "${first ?? ''}" or "${second}", or from https://www.postgresql.org/download/. If they are in another folder, set SPOTTER_POSTGRES to it.`;
}
