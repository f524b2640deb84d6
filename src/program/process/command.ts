import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { readStart } from '../../base/files/file-start';
import { t } from '../../base/l10n';
import { needsQuestion, questionField } from '../../core/ports/program';
import { findInterpreter } from '../../tools/python/interpreter';

/** Where a command is looked up. */
export interface Place {
  folder: string;
  environment: Record<string, string>;
}

const pythonName = /^(python|pypy)[\d.]*[tw]?$|^py$/;
const hookedRunner = /^(uvx?|poetry|pipenv|pipx|pdm|hatch|rye|node|nodejs|npm|npx|pnpm|pnpx|yarn|tsx|ts-node)$/;

/** The arguments with the question in its place, and the standard input. No shell reads either. */
export function placeQuestions(args: string[], questions: string[] | undefined): { args: string[]; input?: string } {
  if (!needsQuestion(args))
    return { args, input: questions?.map((question) => `${question.replace(/\s*[\r\n]\s*/g, ' ')}\n`).join('') };
  const [question, ...more] = questions ?? [];
  if (question === undefined)
    throw new UserError(t`The program's command has ${questionField}, and no question was given. Ask one.`);
  if (more.length > 0) {
    throw new UserError(
      t`The program's command takes one question in ${questionField}, and ${more.length + 1} were given. Ask one, or have the program read them from standard input.`,
    );
  }
  return { args: args.map((arg) => arg.replaceAll(questionField, () => question)), input: '' };
}

/** What a bare `python` stands for. `chosen` is the editor's choice: the editor's PATH is not that of a shell. */
export function resolveCommand(command: string, place: Place, chosen?: () => string | undefined): string {
  if (!/^python3?$/.test(command)) return command;
  const isFromPath = !process.env.SPOTTER_PYTHON && !chosen && findOnPath(command, place);
  return isFromPath ? command : findInterpreter(place.folder, chosen?.());
}

export function isPython(command: string): boolean {
  return pythonName.test(nameOf(command));
}

/** Whether the command is known to start a Python or a Node that loads the hooks. */
export function isHooked(words: string[], place: Place): boolean {
  const isKnown = ([command = '']: string[]): boolean => isPython(command) || hookedRunner.test(nameOf(command));
  const run = withoutEnv(words);
  const whole = isKnown(run) ? run : withoutEnv(shebangOf(findOnPath(run[0] ?? '', place)));
  return isKnown(whole) && !skipsHooks(whole);
}

export function explainFailedStart(command: string, folder: string, error: unknown): UserError {
  if (!existsSync(folder))
    return new UserError(t`The program's folder ${folder} does not exist. Open the agent file where it is now.`);
  if (codeOf(error) === 'ENOENT') {
    return new UserError(
      t`The command ${command} was not found. Install it, activate its environment, or give its whole path in program.command.`,
    );
  }
  return new UserError(
    t`The command ${command} cannot be started (${messageOf(error)}). If it is a script, put its interpreter before it, as in python main.py.`,
  );
}

/** Python's -I, -E and -S, among the options before its script. */
function skipsHooks(words: string[]): boolean {
  const python = words.findIndex(isPython);
  for (let at = python + 1; python >= 0 && words[at]?.startsWith('-'); at++) {
    const [, flags = '', withValue, value] = /^-([^-cmWX]*)([cmWX])?(.*)/s.exec(words[at] ?? '') ?? [];
    if (/[IES]/.test(flags)) return true;
    if (withValue === 'c' || withValue === 'm') break;
    if (withValue && !value) at++;
  }
  return false;
}

function withoutEnv(words: string[]): string[] {
  if (nameOf(words[0] ?? '') !== 'env') return words;
  return words.slice(words.findIndex((word, at) => at > 0 && word !== '-S' && !/^\w+=/.test(word)));
}

function nameOf(command: string): string {
  return basename(command).replace(/\.(exe|cmd|bat)$/i, '');
}

function shebangOf(path: string | undefined): string[] {
  if (!path) return [];
  try {
    const text = readStart(path, 512).toString();
    return /^#!(.*)/.exec(text)?.[1]?.trim().split(/\s+/) ?? [];
  } catch {
    return [];
  }
}

function findOnPath(command: string, { folder, environment }: Place): string | undefined {
  const path = environment.PATH ?? environment.Path ?? '';
  const folders = /[\\/]/.test(command) ? [''] : path.split(delimiter);
  const names = process.platform === 'win32' ? [`${command}.exe`, `${command}.bat`, command] : [command];
  return folders.flatMap((each) => names.map((name) => resolve(folder, each, name))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
