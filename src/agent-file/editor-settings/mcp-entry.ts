/* An `mcp` entry can be pasted from an editor's settings, so it has their keys as well as ours. */
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Flaw } from '../../base/problems';
import { expandText } from '../../base/processes/variables';
import { Secrets } from '../../base/secrets';
import type { McpSource } from '../../core/ports/tool-host';
import { resolveBeside } from '../names';
import type { Placeholders } from './placeholders';

type Scalar = string | number | boolean;

export interface McpEntry {
  type?: string;
  transport?: string;
  transportType?: string;
  command?: string;
  args?: Scalar[];
  env?: Record<string, Scalar | null>;
  cwd?: string;
  envFile?: string;
  url?: string;
  serverUrl?: string;
  headers?: Record<string, Scalar>;
  disabled?: boolean;
  disabledTools?: string[];
  timeout?: number;
  autoApprove?: string[] | boolean;
  alwaysAllow?: string[] | boolean;
}

const programKeys = ['command', 'args', 'env', 'cwd', 'envFile'] as const;
const urlKeys = ['url', 'serverUrl', 'headers'] as const;
const typeKeys = ['type', 'transport', 'transportType'] as const;

/** The keys that contradict each other, and warnings of those that have no effect here. */
export function mcpFlaws(mcp: McpEntry): Flaw[] {
  const url = mcp.url ?? mcp.serverUrl;
  if (!url && !mcp.command)
    return [{ path: ['mcp'], message: t`mcp takes either { command, args, env } or { url, headers }.` }];
  const at = (key: string, message: string): Flaw => ({ path: ['mcp', key], onKey: true, message });
  const given = (keys: readonly (keyof McpEntry)[]): (keyof McpEntry)[] => keys.filter((key) => !isEmpty(mcp[key]));
  const main = url ? (mcp.url ? 'url' : 'serverUrl') : 'command';
  const others = given(url ? [...programKeys, 'url', 'serverUrl'] : urlKeys).filter((key) => key !== main);
  const wrongTypes = given(typeKeys).filter((key) => (mcp[key] === 'stdio') === Boolean(url));
  const warnings = [
    ...given(['autoApprove', 'alwaysAllow']).map((key) =>
      at(
        key,
        t`mcp.${key} has no effect here, and lifts no approval. To run a tool without asking, put tools: { NAME: { approval: never } } beside mcp. Then remove this key.`,
      ),
    ),
    ...given(['timeout']).map((key) =>
      at(key, t`mcp.timeout has no effect here, since editors differ on its unit. Set limits.toolSeconds instead.`),
    ),
  ];
  return [
    ...others.map((key) => at(key, t`mcp.${key} does not go with mcp.${main}. Remove one of the two.`)),
    ...wrongTypes.map((key) => at(key, t`"${key}: ${String(mcp[key])}" does not go with mcp.${main}. Remove it.`)),
    ...warnings.map((flaw) => ({ ...flaw, warning: true })),
  ];
}

/** Adds what is wrong to the flaws of `placeholders`. Variables are left for the start, except in the two paths. */
export function mcpServerOf(
  mcp: McpEntry,
  file: string,
  placeholders: Placeholders,
): Pick<McpSource, 'folder' | 'server' | 'disabledTools'> {
  const text = (value: Scalar, ...path: (string | number)[]): string =>
    placeholders.inText(String(value), ['mcp', ...path]);
  const table = <T extends Scalar | null>(key: string, values: Record<string, T> = {}) =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, value === null ? null : text(value, key, name)]),
    ) as Record<string, string | Extract<T, null>>;
  const pathAt = (key: 'cwd' | 'envFile'): string | undefined => {
    if (!mcp[key]) return undefined;
    const known = placeholders.flaws.length;
    const template = withHome(text(mcp[key], key));
    try {
      return placeholders.flaws.length > known ? undefined : existingPath(template, key, file);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      placeholders.flaws.push({ path: ['mcp', key], message: error.message });
      return undefined;
    }
  };
  const { command, disabledTools } = mcp;
  if (!command) {
    const key = mcp.url ? 'url' : 'serverUrl';
    const address = { url: text(mcp[key] ?? '', key), headers: mcp.headers && table('headers', mcp.headers) };
    const sse = typeKeys.some((each) => mcp[each] === 'sse') || undefined;
    return { folder: dirname(file), server: { ...address, sse }, disabledTools };
  }
  const server = {
    command: withHome(text(command, 'command')),
    args: mcp.args?.map((value, index) => text(value, 'args', index)),
    env: table('env', mcp.env),
    envFile: pathAt('envFile'),
  };
  return { folder: pathAt('cwd') ?? dirname(file), server, disabledTools };
}

function existingPath(template: string, key: 'cwd' | 'envFile', file: string): string {
  const path = resolveBeside(file, expandText(template, `mcp.${key}`, new Secrets()));
  try {
    if (statSync(path).isDirectory() === (key === 'cwd')) return path;
  } catch {
    // Whatever the cause, it cannot be used.
  }
  throw new UserError(
    key === 'cwd'
      ? t`mcp.cwd names no folder: ${template}. Give one, relative to the agent file, or remove this key.`
      : t`mcp.envFile names no file: ${template}. Give one, relative to the agent file, or remove this key.`,
  );
}

function withHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}

/** Editors write such values for keys that are not in use. */
function isEmpty(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}
