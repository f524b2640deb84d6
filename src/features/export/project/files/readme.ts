import { namesSetBy } from '../../../../data/context-values';
import type { Plan } from '../plan';
import { findRepeatedSecret } from '../repeated-secrets';
import { revealsSource } from '../server-plan';
import { contextSettings, modelVariable, promptFile } from './shared';

const approvals = { never: 'Runs without asking', ask: 'Asks first', deny: 'Always denied' };

const catalogFiles: Record<string, string> = {
  'schema.json': 'The tables, as the model is told of them',
  'query.json': "The tables and functions that the model's SQL may name, and the stand-ins that hide columns and rows",
};

function databaseSteps(hasData: boolean): string[] {
  const opening = 'It takes the URL of its PostgreSQL database from `AGENT_DB`, and never from `DATABASE_URL`.';
  const url = (name: string): string => `export AGENT_DB=postgresql://USER:PASSWORD@HOST/${name}`;
  if (!hasData)
    return [
      `${opening} No data was exported, so name your own database or a copy of it. A tool that writes changes it at once.`,
      `\`\`\`sh\n${url('DATABASE')}\n\`\`\``,
      'Then run it:',
    ];
  return [
    `${opening} To work on a copy, load the exported data into a new database:`,
    `\`\`\`sh\ncreatedb agent_data\npsql -v ON_ERROR_STOP=1 -d agent_data -f data.sql\n${url('agent_data')}\n\`\`\``,
    'Or set `AGENT_DB` to your real database, which the tools then change at once. Then run it:',
  ];
}

function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>&#|~$]|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, '\\$&');
}

function conversationSteps(main: string): string[] {
  const commands = [
    `${main}  # Type your questions, until /exit or the end of input`,
    `${main} < questions.txt  # One on each line`,
    `${main} "A question" "Yes, I am sure"`,
    `${main} "A first question" -  # Then more from standard input`,
  ];
  return [
    'With one question, it answers and exits. With none or several, it holds a conversation:',
    `\`\`\`sh\n${commands.join('\n')}\n\`\`\``,
    'Each question has the history and its own limit on model calls. A turn that fails does not end the conversation, but makes the exit status 1. Piped lines never answer an approval.',
  ];
}

function applicationExample(plan: Plan): string[] {
  const [{ required }, settable] = [contextSettings(plan), namesSetBy(plan.tools)];
  const given = required.length > 0 ? 'context' : '';
  const code =
    plan.language === 'python'
      ? `python\nfrom main import create_agent\n\nagent = create_agent(${given})\nprint(agent("Your question"))\nprint(agent("Yes, I am sure"))`
      : `ts\nimport { createAgent } from './main.ts';\n\nconst agent = createAgent(${given});\nconsole.log(String(await agent.invoke('Your question')));\nconsole.log(String(await agent.invoke('Yes, I am sure')));`;
  const context = given && `\`context\` says who is asking, and must have: ${escapeMarkdown(required.join(', '))}. `;
  const signingIn = `Tools set these context values for the agent's later calls: ${escapeMarkdown(settable.join(', '))}. If you know one already, give it in the context, which is the first argument. They are not in \`agent.messages\`, so a new agent with an old history starts without them.`;
  return [
    `\`\`\`${code}\n\`\`\``,
    `An agent is one conversation: make one for each, and keep it between questions. ${context}An approver of your own is the second argument. Each invocation keeps to the limits.`,
    ...(settable.length > 0 ? [signingIn] : []),
  ];
}

export function readmeText(plan: Plan, notes: string[]): string {
  const { agent, language, model, tools, databaseFile, ownCode, postgres } = plan;
  const isPython = language === 'python';
  const ending = isPython ? 'py' : 'ts';
  // The line is pasted into a shell, so the question must have no character that is special there.
  const question =
    agent.questions.find(
      (each) =>
        /^[\p{L}\p{N}¿¡][\p{L}\p{N} ¿¡?.,:'-]*$/u.test(each) &&
        !findRepeatedSecret(each, plan) &&
        !revealsSource(each, postgres?.source),
    ) ?? 'Your question';
  const commands = isPython
    ? [
        'python3 -m venv .venv  # On Windows: py -m venv .venv',
        '. .venv/bin/activate  # On Windows: .venv\\Scripts\\activate',
        'pip install -r requirements.txt',
        'python main.py',
      ]
    : ['npm install', 'npm start --silent --'];
  const access = plan.lacksModel
    ? `a model: set \`${modelVariable}\` to the id of one on Amazon Bedrock, or make another in \`main.${ending}\``
    : model.provider === 'openai'
      ? '`OPENAI_API_KEY`, with `OPENAI_BASE_URL` for a server other than OpenAI'
      : 'AWS credentials for Amazon Bedrock. `AWS_ENDPOINT_URL_BEDROCK_RUNTIME` names another endpoint';
  const files = [
    [
      `\`main.${ending}\``,
      `${agent.systemFile ? 'The model' : 'The prompt, the model,'} and a context for trying the agent from a terminal`,
    ],
    ...(agent.systemFile ? [[`\`${promptFile}\``, 'The prompt']] : []),
    [`\`tools.${ending}\``, 'The tools, with their schemas, SQL and guards'],
    [`\`settings.${ending}\``, 'The limits, and the names that a context must have'],
    [`\`db.${ending}\``, 'Connections and transactions'],
    ['`toolkit/`', 'The checks on each call, the text of results, and the command line'],
    ...Object.keys(plan.catalogFiles).map((name) => [`\`${name}\``, catalogFiles[name] ?? '']),
    ...(ownCode.files.size > 0 ? [[isPython ? '`own_tools/`' : '`own-tools/`', 'A copy of your code']] : []),
    ...(databaseFile
      ? [
          [
            escapeMarkdown(databaseFile),
            `A copy of the data, which only you can read and git ignores${postgres ? '' : '. `AGENT_DB` names another file'}`,
          ],
        ]
      : []),
  ];
  const guards = tools.map(({ name, approval, authorize }) => [
    `\`${name}\``,
    approvals[approval],
    !authorize?.length ? 'None' : authorize.length === 1 ? 'By a query' : `By ${authorize.length} queries, in order`,
  ]);
  const table = (head: string[], rows: string[][]): string =>
    [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  const options = [
    [
      '`--approve`',
      'Approves each call that would ask. Without it, and with no terminal to ask in, the call is denied',
    ],
    ['`--set NAME=VALUE`', 'Sets a context value'],
    ['`--messages`', 'Prints `agent.messages` at the end, in place of the answers. `spotter import` reads it'],
  ];
  return `${[
    `# ${escapeMarkdown(agent.name)}`,
    `An agent on Strands Agents, exported from Spotter. It needs ${isPython ? 'Python 3.10' : 'Node.js 22.18'} or later, and ${access}.`,
    ...(postgres ? databaseSteps(postgres.hasData) : []),
    `\`\`\`sh\n${commands.join('\n')} "${question}"\n\`\`\``,
    ...conversationSteps(commands.at(-1) ?? ''),
    table(['Option', 'Effect'], options),
    '## In an application',
    ...applicationExample(plan),
    '## Files',
    table(['File', 'Holds'], files),
    ...(tools.length > 0 ? ['## Tools', table(['Tool', 'Approval', 'Authorization'], guards)] : []),
    ...(notes.length > 0 ? ['## Not carried over', notes.map((note) => `- ${escapeMarkdown(note)}`).join('\n')] : []),
  ].join('\n\n')}\n`;
}
