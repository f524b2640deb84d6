import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { DebugClient } from '@vscode/debugadapter-testsupport';
import { onTestFinished } from 'vitest';
import { Adapter } from '../../src/features/debug/adapter';

/** An agent with a selection of its own, in place of the editor's focus. */
function debuggeeOf({ file, controller }) {
  const listeners = new Set<() => void>();
  const debuggee = {
    file,
    controller,
    toolBreakpoints: new Set<string>(),
    selected: {},
    options: {},
    approvalsShown: [],
    text: async () => readFileSync(file, 'utf8'),
    selection: () => debuggee.selected,
    select(selection) {
      debuggee.selected = selection;
      for (const listener of listeners) listener();
    },
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    addOptions(options) {
      debuggee.options = options;
      return () => Object.assign(debuggee, { options: {} });
    },
    start: (command, stepping?) =>
      new Promise((resolve, reject) => {
        const onBranch = (branch) => {
          debuggee.select({ branch });
          resolve({ finished });
        };
        const options = { ...debuggee.options, breakpoints: debuggee.toolBreakpoints, stepping, onBranch };
        const finished = controller.run(command, options);
        finished.then(() => resolve({ finished }), reject);
      }),
    showApproval: (key) => debuggee.approvalsShown.push(key),
  };
  return debuggee;
}

/** The official test client, talking to the adapter over a socket on loopback. */
export async function debug(agent) {
  const debuggee = debuggeeOf(agent);
  const adapter = new Adapter(debuggee);
  const server = createServer((socket) => adapter.start(socket, socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = new DebugClient('', '', 'spotter');
  await client.start(server.address().port);
  onTestFinished(async () => {
    await client.stop();
    server.close();
  });
  const output: string[] = [];
  client.on('output', ({ body }) => output.push(body.output.trimEnd()));
  const send = async (command: string, parameters = {}) =>
    (await client.send(command, { threadId: 1, ...parameters })).body;
  const [{ body: capabilities }] = await Promise.all([client.initializeRequest(), client.waitForEvent('initialized')]);

  const frames = async () => (await send('stackTrace')).stackFrames;
  const lines = () => readFileSync(agent.file, 'utf8').split('\n');
  /** Does something, and tells where the loop then stands. */
  const stopAfter = async (action: () => Promise<unknown>) => {
    const [{ body }] = await Promise.all([client.waitForEvent('stopped'), action()]);
    const [{ name, line }] = await frames();
    return {
      reason: body.reason,
      why: body.text ?? body.description,
      ids: body.hitBreakpointIds,
      name,
      line: lines()[line - 1]?.trim(),
    };
  };
  const childrenAt = async ([scope, ...path]: string[]) => {
    const { scopes } = await send('scopes', { frameId: (await frames())[0].id });
    let { variablesReference } = scopes.find(({ name }) => name === scope);
    for (const step of path) {
      const { variables } = await send('variables', { variablesReference });
      ({ variablesReference } = variables.find(({ name }) => name === step));
    }
    return { variablesReference, ...(await send('variables', { variablesReference })) };
  };
  const lineOf = (text: string) => lines().findIndex((line) => line.includes(text)) + 1;
  return {
    ...{ client, debuggee, capabilities, output, send, frames, stopAfter, childrenAt, lineOf },
    branch: () => debuggee.selected.branch,
    launch: (launch: object) =>
      stopAfter(() => Promise.all([send('launch', { agent: agent.file, ...launch }), send('configurationDone')])),
    move: (command: string, parameters?: object) => stopAfter(() => send(command, parameters)),
    /** As the chat would. */
    answer: async (answer: object) => {
      const stop = (await agent.stop(debuggee.selected.branch)).id;
      return stopAfter(() => debuggee.start({ kind: 'answer', stop, answer }));
    },
    breakAt: async (...wanted: ({ at: string } & object)[]) => {
      const breakpoints = wanted.map(({ at, ...rest }) => ({ line: lineOf(at), ...rest }));
      return (await send('setBreakpoints', { source: { path: agent.file }, breakpoints })).breakpoints;
    },
    breakOn: async (options: Record<string, string | undefined>) => {
      const filterOptions = Object.entries(options).map(([filterId, condition]) => ({ filterId, condition }));
      return (await send('setExceptionBreakpoints', { filters: [], filterOptions })).breakpoints;
    },
    values: async (...path: string[]) =>
      Object.fromEntries((await childrenAt(path)).variables.map(({ name, value }) => [name, value])),
    set: async (path: string[], value: string) => {
      const { variablesReference } = await childrenAt(path.slice(0, -1));
      return send('setVariable', { variablesReference, name: path.at(-1), value });
    },
    evaluate: async (expression: string, context = 'repl') => (await send('evaluate', { expression, context })).result,
  };
}
