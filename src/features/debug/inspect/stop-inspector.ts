import type { DebugProtocol } from '@vscode/debugprotocol';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { givenIn } from '../../../conversation/given-context';
import { fold } from '../../../core/log/fold';
import { setValuesIn } from '../../../core/log/fold-sets';
import type { ContextValues } from '../../../core/log/set-values';
import type { Context } from '../../../core/log/setup';
import { unsetValues } from '../../../data/context-values';
import { dialectOf } from '../../../data/dialects';
import { AgentLines } from '../breakpoints/agent-lines';
import type { Debuggee } from '../debuggee';
import { framesOf, stepFrame } from '../frames';
import { type Position, positionOf, stoppedPosition } from '../position';
import type { Stepper } from '../stepper';
import { CallEditor } from './call-editor';
import { completions, evaluate, onlyValue, rowsSummary, tableText } from './console';
import { argumentsOf, type ExpressionScope } from './expression';
import { agentValue } from './messages';
import { type Scope, scopesOf } from './scopes';
import { rowValues, type Value } from './values';

/** Answers what the editor asks about a stop: its frames, its variables, and the Debug Console. */
export class StopInspector {
  private readonly handles = new Map<number, Scope>();
  private nextHandle = 1000;

  constructor(
    private readonly debuggee: Debuggee,
    private readonly stepper: Stepper,
    private readonly context: () => Context,
  ) {}

  /** Numbers are never used twice, so a row of an earlier stop cannot be taken for one of this stop. */
  forgetValues(): void {
    this.handles.clear();
  }

  async frames(): Promise<DebugProtocol.StackFrame[]> {
    const { file, controller } = this.debuggee;
    const [position, { agent }, text] = await Promise.all([
      positionOf(this.debuggee),
      controller.check(),
      this.debuggee.text().catch(() => ''),
    ]);
    return position ? framesOf(position, new AgentLines(file, text, agent), file) : [];
  }

  async scopes(frame: number): Promise<DebugProtocol.Scope[]> {
    const position = await positionOf(this.debuggee);
    if (!position) return [];
    const editor = new CallEditor(this.debuggee, this.stepper, position);
    const context = await this.contextAt(position);
    return scopesOf(position, frame === stepFrame, editor, this.debuggee.controller.data, context).map((scope) => ({
      name: scope.name,
      variablesReference: this.handleOf(scope),
      indexedVariables: scope.length,
      expensive: scope.expensive ?? false,
    }));
  }

  async variables(wanted: DebugProtocol.VariablesArguments): Promise<DebugProtocol.Variable[]> {
    const { variablesReference, filter, start = 0, count } = wanted;
    const parent = this.handles.get(variablesReference);
    // A list has no named rows, and nothing else has numbered ones.
    if (filter && (filter === 'indexed') !== (parent?.length !== undefined)) return [];
    const values = (await parent?.children?.(start, count || Number.POSITIVE_INFINITY)) ?? [];
    return values.map((value) => ({
      name: value.name,
      value: value.text,
      variablesReference: this.handleOf(value),
      indexedVariables: value.length,
      presentationHint: value.set ? undefined : { attributes: ['readOnly'] },
    }));
  }

  async child(parent: number | undefined, name: string): Promise<Value | undefined> {
    const values = await this.handles.get(parent ?? 0)?.children?.(0, Number.POSITIVE_INFINITY);
    return values?.find((value) => value.name === name);
  }

  async set({ variablesReference, name, value }: DebugProtocol.SetVariableArguments): Promise<void> {
    if (!this.handles.get(variablesReference)) throw new UserError(t`The loop has moved on, so nothing was changed.`);
    const set = (await this.child(variablesReference, name))?.set;
    if (!set) throw new UserError(t`Only a call's arguments and the text of its result can be set.`);
    await set(value);
  }

  async evaluate({
    expression,
    context,
  }: DebugProtocol.EvaluateArguments): Promise<DebugProtocol.EvaluateResponse['body']> {
    const position = await stoppedPosition(this.debuggee);
    const value = agentValue(expression, position);
    if (value) return { result: value.text, variablesReference: this.handleOf(value), indexedVariables: value.length };
    const scope = await this.expressionScope(position);
    const found = await evaluate(expression, position, scope, this.debuggee.controller.data);
    const text = onlyValue(found) ?? (context === 'watch' ? undefined : tableText(found));
    if (text !== undefined) return { result: text, variablesReference: 0 };
    return {
      result: rowsSummary(found),
      variablesReference: this.handleOf({ name: expression, children: () => rowValues(found) }),
    };
  }

  async completions(): Promise<DebugProtocol.CompletionItem[]> {
    const position = await positionOf(this.debuggee);
    return position ? completions(position, await this.expressionScope(position), this.debuggee.controller.data) : [];
  }

  /** A step that was taken has the values of its time. Secrets that were given are known only from today. */
  private async contextAt({ call, tree, place, hold }: Position): Promise<ContextValues> {
    const { controller } = this.debuggee;
    const [{ agent }, state] = [await controller.check(), fold(tree.pathTo(place.event))];
    const today = { ...unsetValues(agent?.setup), ...agent?.context, ...givenIn(state.setup), ...this.context() };
    const base = hold ? today : { ...today, ...state.setup?.context };
    return controller.contextWith(call?.setValues ?? setValuesIn(state), base);
  }

  private async expressionScope(position: Position): Promise<ExpressionScope> {
    const { call, data } = position;
    const context = await this.contextAt(position);
    const dialect = dialectOf(data().engine);
    return { arguments: argumentsOf(call?.tool, call?.call, dialect), context, dialect };
  }

  private handleOf(value: Scope): number {
    if (!value.children) return 0;
    this.handles.set(this.nextHandle, value);
    return this.nextHandle++;
  }
}
