import { relative, resolve } from 'node:path';
import type { Host } from '../../compose';
import { createExample } from '../../examples';
import { print, printJson } from '../terminal';

export async function init(host: Host, folder: string, flags: { example: string; json?: boolean }): Promise<number> {
  const { agentFile, created } = await createExample(flags.example, resolve(folder), host);
  if (flags.json) {
    printJson({ agent: agentFile, created });
    return 0;
  }
  for (const file of created) print(`Created ${relative('.', file)}`);
  if (created.length === 0) print('The example is already there.');
  const path = relative('.', agentFile);
  print(`\nNext: spotter chat ${/\s/.test(path) ? `"${path}"` : path}`);
  print('With no AWS account, add --model local. For scripted replies and no download, add --model script.');
  return 0;
}
