// npm start: opens the gym example in an editor. npm start -- "question": answers once in the terminal.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/base/errors';
import { type Host, openAgent } from '../src/compose';
import { choiceText } from '../src/core/model-names';
import { modelChoiceOf } from '../src/hosts/cli/options';
import { report } from '../src/hosts/cli/terminal';
import { createExample } from '../src/hosts/new-agents';
import { findEditor, runToEnd } from './start/editors';
import { modelForTerminal, questionFor } from './start/model';
import { root } from './vsix';

const host: Host = { kind: 'cli', root };
const folder = join(root, 'playground');
const agentFile = join(folder, 'gimnasio.agent.yaml');

async function main(): Promise<number> {
  const options = { model: { type: 'string' }, json: { type: 'boolean' }, approve: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const asked = positionals.join(' ');
  if (!existsSync(agentFile)) await createExample('gym', folder, host);
  const editor = asked ? undefined : findEditor();
  if (!asked && !editor) report('Neither VS Code nor code-server was found, so this is the terminal chat.');

  const agent = openAgent(agentFile, host);
  const decide = async (): Promise<{ model?: string; question: string }> => {
    const given = values.model === undefined ? undefined : modelChoiceOf(values.model);
    // In an editor, the chat offers the models.
    const choice = given ?? (editor ? undefined : await modelForTerminal(agent, asked !== ''));
    return {
      model: choice && choiceText(choice),
      question: asked && !given ? await questionFor(agent, choice, asked) : asked,
    };
  };
  const { model, question } = await decide().finally(agent.dispose);
  if (editor) return editor(folder, model);

  const flags = [...(model ? ['--model', model] : []), ...(values.approve ? ['--approve'] : [])];
  const path = relative('.', agentFile);
  const command = question
    ? ['run', ...flags, '--download', ...(values.json ? ['--json'] : []), '--', path, question]
    : ['chat', ...flags, path];
  return runToEnd(process.execPath, [join(root, 'dist', 'cli.js'), ...command]);
}

main().then(
  (status) => process.exit(status),
  (error: unknown) => {
    report(messageOf(error), 'error');
    process.exit(2);
  },
);
