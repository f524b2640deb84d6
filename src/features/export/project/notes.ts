import { t } from '../../../base/l10n';
import { canRewind, readsAnyTable, type Tool } from '../../../core/log/setup';
import { shownModelLabel } from '../../../core/model-names';
import { namesSetBy } from '../../../data/context-values';
import { modelVariable } from './files/shared';
import { frameworkOf, type Plan } from './plan';

/** What the project does differently from Spotter, as notes for the user. */
export function listDifferences(plan: Plan): string[] {
  return [
    ...toolNotes(plan),
    ...serverNotes(plan),
    ...codeNotes(plan),
    ...modelNotes(plan),
    ...variableNotes(plan),
  ].filter((note): note is string => typeof note === 'string' && note !== '');
}

type Note = string | false | undefined;

/** Empty when no tool passes the test. */
function namesOf(tools: Tool[], test: (tool: Tool) => unknown): string {
  return tools.flatMap((tool) => (test(tool) ? tool.name : [])).join(', ');
}

function isOwnCode({ kind }: Tool): boolean {
  return kind === 'module' || kind === 'python';
}

function toolNotes({ agent, tools, language }: Plan): Note[] {
  const isPython = language === 'python';
  const foreign = namesOf(
    agent.setup.tools,
    (tool) => tool.enabled && !tools.includes(tool) && !frameworkOf(agent, tool.name),
  );
  const uncarried = agent.setup.tools.flatMap(({ name, enabled }) => {
    const framework = enabled && frameworkOf(agent, name);
    return framework ? `${name} (${framework})` : [];
  });
  const disabled = namesOf(agent.setup.tools, (tool) => !tool.enabled);
  const unset = namesSetBy(agent.setup.tools).filter((name) => !namesSetBy(tools).includes(name));
  const unchecked = namesOf(tools, (tool) => tool.kind === 'schema' && tool.output);
  const undescribed = namesOf(tools, (tool) => !tool.description);
  return [
    foreign &&
      (isPython
        ? t`Left out, because they are written in TypeScript or JavaScript: ${foreign}. The strands-ts format carries them.`
        : t`Left out, because they are written in Python: ${foreign}. The strands-python format carries them.`),
    uncarried.length > 0 &&
      t`Left out, because a project carries only Python's Strands @tool functions and modules' run functions: ${uncarried.join(', ')}. Add them to its agent yourself, where Spotter's checks will not guard them.`,
    unset.length > 0 &&
      t`The tools that set these context values were left out, so the application must give them: ${unset.join(', ')}.`,
    disabled && t`Left out, because they are disabled: ${disabled}.`,
    tools.some((tool) => tool.approval !== 'deny' && (tool.kind === 'sql' ? tool.writes : isOwnCode(tool))) &&
      t`There are no branches. A write goes straight into the project's database, and an approval shows the call's arguments, not its rows.`,
    unchecked && t`The output schema is not checked for: ${unchecked}.`,
    undescribed && t`Strands needs a description, so the name stands in for it: ${undescribed}.`,
  ];
}

function serverNotes({ postgres, tools, entries }: Plan): Note[] {
  if (!postgres) return [];
  const has = (wanted: Tool['kind']): boolean => tools.some(({ kind }) => kind === wanted);
  const guarded = namesOf(tools, (tool) => tool.authorize && tool.kind === 'sql' && tool.writes);
  return [
    postgres.hasData
      ? t`The project has no database until you set AGENT_DB to a URL. Its README says how to load data.sql into a new one.`
      : t`No copy was taken and no data was written, because the agent only reads or the database is past maxCopyGB. Set AGENT_DB to the URL of a database.`,
    guarded &&
      t`The agent's writes take turns, but another program can write between an authorize query and the write of: ${guarded}. Add FOR UPDATE to each query, or use a constraint.`,
    tools.some((tool) => tool.kind === 'sql' && tool.writes) &&
      t`For a function or a WITH that writes, the count of changed rows includes those of its triggers. TRUNCATE counts none.`,
    (has('schema') || has('query')) &&
      t`schema and query know the tables, views and functions as they are today. Export again after a migration.`,
    tools.some(readsAnyTable) &&
      t`query refuses more than in Spotter: a name that is not allowed even inside a string, and a table with hidden columns when it has its schema before it. Give AGENT_DB a role that has only the grants it needs.`,
    has('module') &&
      t`In a module's SQL, a parameter has the type that PostgreSQL infers. Add a cast where that is text or none, as in SELECT :id::int.`,
    entries.size > 0 &&
      t`Code gets the project's URL in the variables that held yours. A connection that it makes in another way, as from PGHOST or a settings file, is not redirected.`,
  ];
}

function codeNotes({ agent, tools, ownCode, entries }: Plan): Note[] {
  const python = namesOf(tools, (tool) => tool.kind === 'python');
  const modules = namesOf(tools, (tool) => tool.kind === 'module');
  const approvedOnce = namesOf(tools, (tool) => isOwnCode(tool) && !canRewind(tool) && tool.approval === 'ask');
  const connects = ({ name }: Tool) => entries.get(agent.origins.get(name)?.entry ?? -1)?.connects;
  const unguarded = namesOf(tools, (tool) => tool.authorize && connects(tool));
  return [
    ownCode.files.size > 0 &&
      t`Your code was copied as it is, with the local files that it imports. Other files that it reads were not. It runs in the agent's process, where it can read the model's credentials.`,
    python &&
      t`These tools are not stopped at the time limit, and what they commit stays even if they then fail: ${python}. Add the packages that they import to requirements.txt.`,
    modules && t`At the time limit, these tools lose their writes but are only asked to stop: ${modules}.`,
    ownCode.packages.length > 0 && t`Your code imports packages that you must install: ${ownCode.packages.join(', ')}.`,
    ownCode.aliases.length > 0 &&
      t`These imports need tsconfig.json, so their files were not copied, and they fail until you make them relative and export again: ${ownCode.aliases.join(', ')}.`,
    ownCode.files.size > 0 && t`Images in your tools' results are left out.`,
    approvedOnce &&
      t`These tools are approved once, before they run, and not again for the rows that they change: ${approvedOnce}.`,
    unguarded &&
      t`These tools write on a connection of their own, so another program can write between their authorize query and their write: ${unguarded}. Repeat the rule in their SQL, or in a constraint.`,
    tools.some(({ kind }) => kind === 'mcp') &&
      t`MCP servers were not copied. A program starts in the agent file's folder or its cwd, with its env and only basic variables such as PATH. The list of its tools is fixed as it is today, and only text is passed on.`,
  ];
}

function modelNotes({ agent: { setup }, lacksModel, needsAddress, usesResponses, firstChoice }: Plan): Note[] {
  const isForced = setup.toolChoice === 'required' || typeof setup.toolChoice === 'object';
  return [
    lacksModel &&
      t`The project cannot use the model ${shownModelLabel(setup.model)}, and calls none until you name one: in ${modelVariable} for Amazon Bedrock, or in its main file.`,
    needsAddress &&
      t`The model's address was not written. Set OPENAI_BASE_URL to it, and OPENAI_API_KEY to its key, or to any text if it needs none.`,
    usesResponses &&
      t`The project calls chat completions, where OpenAI's newest models refuse tools. For one of those, set Strands up for the Responses API.`,
    isForced &&
      (firstChoice
        ? t`toolChoice is sent to the model, but a reply that ignores it is not asked for again.`
        : t`This model cannot be forced to call a tool, and a reply that ignores toolChoice is not asked for again.`),
    setup.conversationManager &&
      t`conversationManager was left out, so the model gets the whole conversation. For long chats, give the agent one of the managers of Strands.`,
  ];
}

function variableNotes({ variables: { replaced, named } }: Plan): Note[] {
  return [
    ...[...replaced].map(
      ([name, place]) =>
        t`${place} looks like a secret, so it was not written. Set the variable ${name} to its whole value.`,
    ),
    named.size > 0 && t`The tools still need these variables: ${[...named].join(', ')}.`,
  ];
}
