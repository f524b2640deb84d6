import { resolve } from 'node:path';
import { InitializedEvent, Response } from '@vscode/debugadapter';
import { ProtocolServer } from '@vscode/debugadapter/lib/protocol';
import type { DebugProtocol as Dap } from '@vscode/debugprotocol';
import { agentStem } from '../../agent-file/names';
import { messageOf, UserError } from '../../base/errors';
import { own } from '../../base/json';
import { t } from '../../base/l10n';
import { escapeControls, withoutLinks } from '../../base/plain-text';
import { eventFilters } from './breakpoints/event-rules';
import { type Debuggee, type Launch, threadId } from './debuggee';
import { DebugSession } from './session';

type Handlers = Record<string, (parameters: never) => unknown>;

function capabilities(): Dap.Capabilities {
  return {
    supportsConfigurationDoneRequest: true,
    supportsConditionalBreakpoints: true,
    supportsHitConditionalBreakpoints: true,
    supportsFunctionBreakpoints: true,
    supportsDataBreakpoints: true,
    supportsExceptionFilterOptions: true,
    supportsExceptionInfoRequest: true,
    exceptionBreakpointFilters: eventFilters(),
    supportsSetVariable: true,
    supportsStepBack: true,
    supportsRestartFrame: true,
    supportsRestartRequest: true,
    supportsTerminateRequest: true,
    supportsCompletionsRequest: true,
  };
}

/** Translates the Debug Adapter Protocol, and does nothing else. */
export class Adapter extends ProtocolServer {
  private readonly session: DebugSession;
  private readonly orderedHandlers: Handlers;
  private readonly immediateHandlers: Handlers;

  constructor(debuggee: Debuggee) {
    super();
    const session = new DebugSession(debuggee, (event) => this.sendEvent(event));
    const { breakpoints, inspector, stepper } = session;
    let finishConfiguration = (): void => undefined;
    const configured = new Promise<void>((done) => {
      finishConfiguration = done;
    });
    const step = (): Promise<void> => session.move(() => stepper.forward('step'));
    const placed = async (placing: Promise<Dap.Breakpoint[]>): Promise<{ breakpoints: Dap.Breakpoint[] }> => {
      const body = { breakpoints: await placing };
      await session.reportBrokenBreakpoints();
      return body;
    };
    this.session = session;
    this.orderedHandlers = {
      launch: (launch: Launch) => configured.then(() => session.begin(launch)),
      next: step,
      stepIn: step,
      stepOut: () => session.move(() => stepper.forward('continue')),
      continue: () =>
        session.move(() => stepper.forward('continue'), 'end').then(() => ({ allThreadsContinued: true })),
      stepBack: () => session.move(() => stepper.back('step')),
      reverseContinue: () => session.move(() => stepper.back('continue')),
      restart: () => session.move(() => session.restart()),
      restartFrame: ({ frameId }: Dap.RestartFrameArguments) => session.move(() => session.restart(frameId)),
      setVariable: (wanted: Dap.SetVariableArguments) => inspector.set(wanted).then(() => ({ value: wanted.value })),
    };
    this.immediateHandlers = {
      initialize: capabilities,
      configurationDone: () => finishConfiguration(),
      pause: () => debuggee.controller.pause(debuggee.selection().branch),
      terminate: () => session.terminate(),
      disconnect: () => session.detach(),
      threads: () => ({ threads: [{ id: threadId, name: agentStem(debuggee.file) }] }),
      async stackTrace({ startFrame = 0, levels }: Dap.StackTraceArguments) {
        const frames = await inspector.frames();
        return {
          stackFrames: frames.slice(startFrame, levels ? startFrame + levels : undefined),
          totalFrames: frames.length,
        };
      },
      scopes: async ({ frameId }: Dap.ScopesArguments) => ({ scopes: await inspector.scopes(frameId) }),
      variables: async (wanted: Dap.VariablesArguments) => ({ variables: await inspector.variables(wanted) }),
      evaluate: (wanted: Dap.EvaluateArguments) => inspector.evaluate(wanted),
      completions: async () => ({ targets: await inspector.completions() }),
      exceptionInfo() {
        const [exceptionId, ...description] = escapeControls(session.hit?.text ?? '').split(': ');
        return { exceptionId, description: description.join(': '), breakMode: 'always' };
      },
      async setBreakpoints({ source, breakpoints: wanted = [] }: Dap.SetBreakpointsArguments) {
        if (isSameFile(source.path ?? '', debuggee.file)) return placed(breakpoints.setLines(wanted));
        const message = t`Spotter stops at the tools of the agent file that it is debugging, and nowhere else.`;
        return { breakpoints: wanted.map(() => ({ verified: false, message })) };
      },
      setFunctionBreakpoints: (wanted: Dap.SetFunctionBreakpointsArguments) =>
        placed(breakpoints.setTools(wanted.breakpoints)),
      setExceptionBreakpoints: ({ filters, filterOptions = [] }: Dap.SetExceptionBreakpointsArguments) =>
        placed(breakpoints.setEvents([...filters.map((filterId) => ({ filterId })), ...filterOptions])),
      async dataBreakpointInfo({ variablesReference, name }: Dap.DataBreakpointInfoArguments) {
        const table = (await inspector.child(variablesReference, name))?.table;
        return table === undefined
          ? { dataId: null, description: t`Only a table can be watched.` }
          : { dataId: table, description: name, accessTypes: ['write'], canPersist: true };
      },
      setDataBreakpoints: (wanted: Dap.SetDataBreakpointsArguments) =>
        placed(breakpoints.setTables(wanted.breakpoints)),
    };
  }

  override dispose(): void {
    this.session.detach();
  }

  protected override dispatchRequest(request: Dap.Request): void {
    const move = own(this.orderedHandlers, request.command);
    if (move) void this.session.inOrder(() => this.respond(request, move));
    else void this.respond(request, own(this.immediateHandlers, request.command));
  }

  private async respond(request: Dap.Request, handler: Handlers[string] | undefined): Promise<void> {
    const response: Dap.Response = new Response(request);
    try {
      if (!handler) throw new UserError(t`Spotter's debugger does not support ${request.command}.`);
      response.body = await handler((request.arguments ?? {}) as never);
    } catch (error) {
      const format = withoutLinks(escapeControls(messageOf(error)));
      // The editor shows these three in place; a notification would say it twice.
      const showUser = !['evaluate', 'setVariable', 'launch'].includes(request.command);
      Object.assign(response, { success: false, message: format, body: { error: { id: 1, format, showUser } } });
    }
    this.sendResponse(response);
    if (request.command === 'initialize') this.sendEvent(new InitializedEvent());
  }
}

function isSameFile(left: string, right: string): boolean {
  const normal = (path: string): string => (process.platform === 'win32' ? resolve(path).toLowerCase() : resolve(path));
  return normal(left) === normal(right);
}
