import { t } from '../../../base/l10n';
import { isCode, type Tool } from '../../../core/log/setup';
import { shownModelLabel } from '../../../core/model-names';
import { modelVariable } from './files/shared';
import type { Plan } from './plan';

/** What a regular expression in JavaScript can have, and one in Python cannot. */
const unsupportedInPython = /"pattern":"(?:\\.|[^"\\])*?(\\\\[pPu]\{|\(\?<[^=!])/;

/** What the project does differently from Spotter, as notes for the user. */
export function listDifferences(plan: Plan): string[] {
  return [...toolNotes(plan), ...codeNotes(plan), ...modelNotes(plan), ...variableNotes(plan)].filter(
    (note): note is string => typeof note === 'string' && note !== '',
  );
}

type Note = string | false | undefined;

/** A note on the tools that pass a test, if any does. */
function noteOnTools(tools: Tool[], test: (tool: Tool) => unknown, note: (names: string) => string): Note {
  const names = tools.filter(test).map(({ name }) => name);
  return names.length > 0 && note(names.join(', '));
}

function toolNotes({ agent, tools, language }: Plan): Note[] {
  const leftOut = agent.setup.tools.filter((tool) => !tools.includes(tool));
  const isPython = language === 'python';
  const schemasOf = (tool: Tool): string => JSON.stringify([tool.input, tool.output]);
  const writes = (tool: Tool): boolean => (tool.kind === 'sql' ? tool.writes : isCode(tool) && tool.kind !== 'mcp');
  return [
    noteOnTools(
      leftOut,
      (tool) => tool.enabled,
      (names) =>
        isPython
          ? t`Left out, because they are written in TypeScript or JavaScript: ${names}. The strands-ts format carries them.`
          : t`Left out, because they are written in Python: ${names}. The strands-python format carries them.`,
    ),
    noteOnTools(
      leftOut,
      (tool) => !tool.enabled,
      (names) => t`Left out, because they are disabled: ${names}.`,
    ),
    tools.some((tool) => tool.approval !== 'deny' && writes(tool)) &&
      t`There are no branches. A write goes straight into the project's database, and an approval shows the call's arguments, not its rows.`,
    noteOnTools(
      tools,
      (tool) => tool.kind === 'schema' && tool.output,
      (names) => t`The output schema is not checked for: ${names}.`,
    ),
    noteOnTools(
      tools,
      (tool) => !tool.description,
      (names) => t`Strands needs a description, so the name stands in for it: ${names}.`,
    ),
    noteOnTools(
      tools,
      (tool) => isPython && unsupportedInPython.test(schemasOf(tool)),
      (names) =>
        t`Python cannot read a pattern with Unicode classes or named groups, so calls fail until you rewrite it: ${names}.`,
    ),
  ];
}

function codeNotes({ agent, tools, ownCode, entries }: Plan): Note[] {
  const ofKind = (kind: Tool['kind'], note: (names: string) => string): Note =>
    noteOnTools(tools, (tool) => tool.kind === kind, note);
  return [
    ownCode.files.size > 0 &&
      t`Your code was copied as it is, with the local files that it imports. Other files that it reads were not. It runs in the agent's process, where it can read the model's credentials.`,
    ofKind(
      'python',
      (names) =>
        t`These tools are not stopped at the time limit, and what they commit stays even if they then fail: ${names}. Add the packages that they import to requirements.txt.`,
    ),
    ofKind(
      'module',
      (names) => t`At the time limit, these tools lose their writes but are only asked to stop: ${names}.`,
    ),
    ownCode.packages.length > 0 && t`Your code imports packages that you must install: ${ownCode.packages.join(', ')}.`,
    noteOnTools(
      tools,
      (tool) => isCode(tool) && tool.kind !== 'mcp' && tool.effects === 'outside' && tool.approval === 'ask',
      (names) =>
        t`These tools are approved once, before they run, and not again for the rows that they change: ${names}.`,
    ),
    noteOnTools(
      tools,
      (tool) => tool.authorize && entries.get(agent.origins.get(tool.name)?.entry ?? -1)?.connects,
      (names) =>
        t`These tools write on a connection of their own, so another program can write between their authorize query and their write: ${names}. Repeat the rule in their SQL, or in a constraint.`,
    ),
    tools.some(({ kind }) => kind === 'mcp') &&
      t`MCP servers were not copied. A program starts in the agent file's folder, with its env and only basic variables such as PATH. The list of its tools is fixed as it is today, and only text is passed on.`,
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
      t`conversationManager was left out, since each run is one turn. For longer chats, give the agent one of the managers of Strands.`,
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
