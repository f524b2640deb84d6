import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../base/files/temporary-folder';
import { own } from '../base/json';
import { inheritedEnvironment } from '../base/processes/environment';
import { expandVariables, type ReadVariable, readVariable } from '../base/processes/variables';
import { Secrets } from '../base/secrets';
import type { Engine } from '../core/ports/engine';
import type { ProgramStart, Programs, ProgramTerminal, RunningProgram } from '../core/ports/program';
import { serverVariable } from '../core/ports/redirection';
import { loadBundle } from '../providers/shared/load-bundle';
import { hookVariables, installHooks, preload } from '../tools/code/copy/hook-files';
import { ProgramDatabases } from './database/program-databases';
import { Notices } from './notices';
import { Cleaner } from './process/cleaner';
import { explainFailedStart, isHooked, isPython, placeQuestions, resolveCommand } from './process/command';
import { type ProcessStart, ProgramProcess } from './process/program-process';
import type * as RelayBundle from './relay/relay';
import type { Relay, RelayOptions } from './relay/relay-types';

export interface LauncherOptions {
  /** The folder that holds `dist` and `resources`. */
  root: string;
  database: Engine;
  /** The editor's choice of interpreter. Absent in a terminal. */
  python?(): string | undefined;
  proxy?: RelayOptions['proxy'];
  instanceMetadata?: RelayOptions['instanceMetadata'];
}

/** Starts the user's program with its model calls sent to a relay, and its database's connections to a copy. */
export class Launcher implements Programs {
  constructor(private readonly options: LauncherOptions) {}

  async start(start: ProgramStart): Promise<RunningProgram> {
    const { root, database: engine, proxy, instanceMetadata } = this.options;
    const { program, passesOn } = start;
    const { folder } = program;
    const dist = join(root, 'dist');
    const scratch = temporaryFolder('program').path;
    const cleaner = new Cleaner(dist, `SPOTTER_PROGRAM=${scratch}`);
    cleaner.watchFolder(scratch);
    const notices = new Notices();
    const data = new ProgramDatabases(start, {
      engine,
      notices,
      scratch,
      onFolder: (each) => cleaner.watchFolder(each),
    });
    let relay: Relay | undefined;
    const release = async (): Promise<void> => {
      await Promise.all([relay?.close(), data.release()]);
      await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
      cleaner.stop();
    };
    try {
      const redirection = await data.redirection();
      const read: ReadVariable = (name, key) => own(redirection.variables, name) ?? readVariable(name, key);
      const written = expandVariables(program.env ?? {}, 'program.env', new Secrets(), read);
      const place = { folder, environment: { ...inheritedEnvironment(), ...redirection.variables, ...written } };
      const [given = '', ...givenArgs] = program.command;
      const command = resolveCommand(given, place, this.options.python);
      const python = isPython(command) ? command : resolveCommand('python3', place, this.options.python);
      const { args, input } = placeQuestions(
        givenArgs.map((arg) => redirection.argument(arg)),
        start.questions,
      );
      const variables = redirection.environment(place.environment, givenArgs);
      const { [serverVariable]: _forHooks, ...seen } = variables;
      await data.prepare([...args, ...Object.values(seen)].some((text) => redirection.isNamedIn(text)));
      relay = await loadBundle<typeof RelayBundle>(dist, 'relay.js').openRelay({
        ...place,
        dist,
        isHooked: isHooked([isPython(given) ? 'python' : given, ...givenArgs], place),
        passesOn,
        secrets: redirection.secrets,
        isOffline: start.isOffline,
        proxy,
        instanceMetadata,
        onNotice: (notice) => notices.add(notice),
        onCall(call) {
          data.checkHooks();
          start.onCall(call);
        },
      });
      const env = this.withHooks({ ...variables, ...relay.variables }, start, scratch);
      const terminal = withoutPasswords(start.terminal, redirection.secrets);
      const child = await startProcess({ command, args, cwd: folder, env, terminal, input, scratch }, cleaner);
      const ended = child.ended.finally(() => data.finish());
      const end = (): Promise<void> => child.end().finally(() => ended);
      return {
        ended,
        isInteractive: child.isInteractive,
        changes: (since) => data.changes(since),
        restore: (state) => data.restore(state, python),
        linesRead: () => [...data.lines],
        takeNotices: async () => data.takeNotices(),
        end,
        dispose: () => end().then(release),
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  private withHooks(environment: Record<string, string>, start: ProgramStart, scratch: string): Record<string, string> {
    const { root } = this.options;
    const { now } = start;
    const NODE_OPTIONS = `${preload(join(root, 'dist', 'relay-hook.js'))} ${environment.NODE_OPTIONS ?? ''}`;
    const hooks = installHooks(root, scratch);
    return {
      PYTHONUNBUFFERED: '1',
      ...(start.terminal.kind === 'piped' && { PYTHONIOENCODING: 'utf-8' }),
      ...environment,
      ...hookVariables({ ...environment, NODE_OPTIONS }, hooks, now !== undefined),
      SPOTTER_NODE_HOOKS: hookVariables({}, hooks, now !== undefined).NODE_OPTIONS,
      SPOTTER_PROGRAM: scratch,
      ...(now && { SPOTTER_NOW: now }),
      ...(start.questions && { SPOTTER_ENDS_INPUT: 'yes' }),
    };
  }
}

/** A failed case quotes its program's output, in which a driver's error can quote the URL. */
function withoutPasswords(terminal: ProgramTerminal, passwords: string[]): ProgramTerminal {
  if (terminal.kind !== 'piped') return terminal;
  const secrets = new Secrets().notePasswords(passwords);
  return { ...terminal, write: (text) => terminal.write(secrets.hide(text)) };
}

async function startProcess(launch: ProcessStart, cleaner: Cleaner): Promise<ProgramProcess> {
  try {
    const child = new ProgramProcess(launch, cleaner);
    await child.started;
    return child;
  } catch (error) {
    throw explainFailedStart(launch.command, launch.cwd, error);
  }
}
