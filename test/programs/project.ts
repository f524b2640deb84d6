import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import Database from 'libsql';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { start } from '../support/cli';
import type { Program } from './catalog';
import { keys } from './service/api';
import { Service } from './service/service';

/** Both are made by scripts/test-programs.ts. */
const python = interpreterIn(resolve('.cache', 'programs', 'python'));
const nodeModules = resolve('.cache', 'programs', 'node', 'node_modules');

const [major, minor] = process.versions.node.split('.').map(Number);
const node = major > 22 || (major === 22 && minor >= 18) ? process.execPath : resolve('.cache/code-server/bin/node');
if (!existsSync(node)) throw new Error('The programs need Node.js 22.18 or later. Run the tests with it.');

const sources = resolve('test', 'programs', 'programs');
const cli = join(process.env.SPOTTER_TEST_ROOT ?? process.cwd(), 'dist', 'cli.js');
export const agentFile = 'shop.agent.yaml';

/** A user's folder with one program and its database, and a stand-in service for it alone. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'spotter año ')));
  readonly database = join(this.folder, 'shop.db');
  private env: Record<string, string> = {};

  static async create(program: Program): Promise<Project> {
    const project = new Project(program, await Service.start());
    project.install();
    return project;
  }

  private constructor(
    private readonly program: Program,
    readonly service: Service,
  ) {}

  /** The same files and conversations in another folder, with a service that has had no request. */
  async copy(): Promise<Project> {
    const copy = new Project(this.program, await Service.start());
    cpSync(this.folder, copy.folder, { recursive: true, verbatimSymlinks: true });
    copy.configure(keys);
    return copy;
  }

  /** The addresses stay, so that a call that Spotter should have answered is counted, and goes no further. */
  removeKeys(): void {
    this.configure({});
  }

  runAlone(words: string[], input?: string) {
    const [command, ...parameters] = this.program.command.split(' ');
    return start(command, [...parameters, ...words], { cwd: this.folder, env: this.env, input }).result;
  }

  launch(words: string[], { flags = [], input }: { flags?: string[]; input?: string } = {}) {
    const command = [...this.program.command.split(' '), ...words];
    return this.start(process.execPath, ['launch', '--name', 'shop', '--json', ...flags, '--', ...command], input);
  }

  /** Runs a command on the agent file that `launch` wrote. */
  spotter(command: string, ...words: string[]) {
    return this.start(command === 'apply' ? node : process.execPath, [command, agentFile, ...words, '--json']);
  }

  /** From the user's own file. */
  orders() {
    const database = new Database(this.database);
    const rows = database.prepare('SELECT id, sku, quantity FROM orders ORDER BY sku').all();
    database.close();
    return rows;
  }

  /** The events of every conversation, as they were logged. */
  events() {
    return readdirSync(join(this.folder, '.spotter'), { recursive: true })
      .filter((name) => name.endsWith('.jsonl'))
      .flatMap((name) => this.read(join('.spotter', name)).trim().split('\n'))
      .map((line) => JSON.parse(line));
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  write(name: string, text: string): void {
    writeFileSync(join(this.folder, name), text);
  }

  editTools(from: string, to: string): void {
    const name = readdirSync(this.folder).find((each) => each.startsWith('tools.'));
    if (!this.read(name).includes(from)) throw new Error(`${name} has no "${from}".`);
    this.write(name, this.read(name).replace(from, to));
  }

  dispose(): void {
    this.service.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private install(): void {
    cpSync(join(sources, this.program.folder), this.folder, { recursive: true });
    this.write('package.json', '{ "type": "module" }');
    symlinkSync(nodeModules, join(this.folder, 'node_modules'), 'junction');
    const database = new Database(this.database);
    database.exec(readFileSync(join(sources, 'shop.sql'), 'utf8'));
    database.close();
    this.configure(keys);
  }

  private start(runtime: string, words: string[], input?: string) {
    return start(runtime, [cli, ...words], { cwd: this.folder, env: this.env, input }).result;
  }

  private configure(secrets: object): void {
    const { url } = this.service;
    const { model, dotenv = [] } = this.program;
    const settings = Object.entries({
      PATH: [dirname(python), join(nodeModules, '.bin'), dirname(node), process.env.PATH].join(delimiter),
      OPENAI_BASE_URL: `${url}/v1`,
      ANTHROPIC_BASE_URL: url,
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
      // Some programs pass this to their client, as a URL in code.
      GATEWAY_URL: url,
      AWS_REGION: 'us-east-2',
      AWS_DEFAULT_REGION: 'us-east-2',
      // Its traces would go to OpenAI, whatever the base URL.
      OPENAI_AGENTS_DISABLE_TRACING: '1',
      ...(model && { MODEL: model }),
      ...secrets,
    });
    this.env = Object.fromEntries(settings.filter(([name]) => !dotenv.includes(name)));
    const lines = settings.filter(([name]) => dotenv.includes(name)).map(([name, value]) => `${name}=${value}\n`);
    if (lines.length > 0) this.write('.env', lines.join(''));
  }
}
