import { basename, dirname, resolve } from 'node:path';
import { agentStem } from '../../agent-file/names';
import { UserError } from '../../base/errors';
import { modeForRowsOf } from '../../base/files/file-modes';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { OpenAgent } from '../../conversation/open-agent';
import { fold } from '../../core/log/fold';
import { branchesBeside } from '../../core/log/program-runs';
import { messagesOf } from '../../core/log/state';
import type { ModelChoice } from '../../core/ports/model';
import { damageNotice } from '../../views/labels';
import { readContextSecrets } from './context-secrets';
import { writeNewFile } from './new-files';
import { exportProject } from './project/project';
import { encodeOtlpJson } from './traces/otlp-json';
import { buildSpans } from './traces/spans';

export const formats = ['strands-python', 'strands-ts', 'messages', 'otlp'] as const;
export type Format = (typeof formats)[number];

export interface ExportRequest {
  format: Format;
  out: string;
  branch?: string;
  /** The model that the user chose in place of the agent file's. */
  model?: ModelChoice;
}

/** What `spotter export --json` prints. */
export interface Exported {
  format: Format;
  out: string;
  branch: string | null;
  /** Paths within the project's folder, or the name of a single file. */
  files: string[];
  /** What was not carried over. */
  notes: string[];
}

/** It never replaces a file. `root` is the folder that holds `resources`. */
export async function exportAgent(agent: OpenAgent, request: ExportRequest, root: string): Promise<Exported> {
  const { controller } = agent;
  const { format } = request;
  if (request.out.trim() === '') throw new UserError(t`The path is empty. Say where the export should go.`);
  const out = resolve(request.out);
  if (format === 'strands-python' || format === 'strands-ts') {
    const { branch, model } = request;
    const language = format === 'strands-python' ? 'python' : 'typescript';
    const project = await exportProject(controller, { language, folder: out, branch, model, root });
    return { format, out, branch: branch ?? null, ...project };
  }
  const branch = request.branch ?? (await latestBranch(agent));
  const log = await controller.open(branch);
  const path = log.tree.path(branch);
  // From the file's name, so that a trace needs no agent file that works, and starts none of its code.
  const name = agentStem(agent.file);
  const beside = branchesBeside(log.tree, branch);
  const secrets = await readContextSecrets(agent.file);
  const database = path.findLast((event) => event.type === 'start')?.database;
  await writeNewFile(
    out,
    format === 'messages'
      ? [JSON.stringify(secrets.hideCredentialsIn(messagesOf(fold(path)) as unknown as Json), null, 2), '\n']
      : encodeOtlpJson(name, buildSpans(path, branch, name, log.tree.id, beside.length > 0), (text) =>
          secrets.hideCredentials(text),
        ),
    await modeForRowsOf(database && resolve(dirname(agent.file), database)),
  );
  const others = beside.filter((each) => each !== branch).join(', ');
  const notes = [
    damageNotice(log),
    others && t`The program's other conversations. Export each by its branch: ${others}.`,
  ];
  return { format, out, branch, files: [basename(out)], notes: notes.flatMap((note) => note || []) };
}

async function latestBranch({ controller, file }: OpenAgent): Promise<string> {
  const listed = await controller.list();
  const branch = listed[0]?.log?.tree.latest?.branch;
  if (branch) return branch;
  throw new UserError(listed[0]?.error ?? t`${file} has no conversations yet. Ask it a question first.`);
}
