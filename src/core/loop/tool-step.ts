import { sameJson } from '../../base/json';
import { awaitsApproval, type Call, type CallRecord, type Check, callOf, failedCheck, withInput } from '../log/calls';
import type { EventBody, Stop } from '../log/events';
import { setValuesIn } from '../log/fold-sets';
import { findTool, sameContext } from '../log/setup';
import type { BranchState } from '../log/state';
import { denied, dispatch, recordOf } from './dispatch';
import { type Answer, holds } from './gate';
import type { LoopPorts } from './loop-ports';
import { toolChoiceFor } from './request';

/** Takes a tool call through the gate, which can hold it before it runs, at its approval and after it has run. */
export async function takeCall(state: BranchState, call: Call, ports: LoopPorts): Promise<EventBody> {
  const stop: Stop = { at: 'call', call };
  return (await holds(ports.policy, stop, state)) ? hold(stop, ports) : run(state, call, ports);
}

/** Goes on from the pending stop as the user answered. An edit keeps the loop held, so that it can be seen. */
export async function answerCall(state: BranchState, answer: Answer, ports: LoopPorts): Promise<EventBody> {
  const stop = state.held?.event.stop;
  if (!stop || stop.at === 'model') throw new Error('No call is held.');
  const call = callOf(stop.call);
  switch (answer.action) {
    case 'deny':
      return { type: 'result', call: denied(stop.call, answer.reason) };
    case 'editInput': {
      const edited = withInput(call, answer.input);
      return stop.at === 'call' ? hold({ at: 'call', call: edited }, ports) : run(state, edited, ports);
    }
    case 'setResult':
      return hold({ at: 'result', call: withResult(stop, answer.text) }, ports);
  }
  if (stop.at === 'result') return { type: 'result', call: stop.call };
  // An approval is for the rows that were shown: if the tool or the context has changed since, it is previewed again.
  const shownUnder = state.held?.setup;
  const isSameTool = sameJson(findTool(shownUnder, call.name), findTool(ports.setup, call.name));
  const isAsShown = isSameTool && sameContext(shownUnder, ports.setup);
  if (stop.at === 'call' || answer.action !== 'approve' || !isAsShown) return run(state, call, ports);
  const record = stop.call.unrun ? await dispatchIn(state, call, ports, true) : stop.call;
  // A tool that cannot be previewed was approved only to run, so its rows need a second approval.
  const hasNewRows = stop.call.unrun && record.changes && awaitsApproval(record) && !answer.forConversation;
  return hasNewRows
    ? hold({ at: 'approval', call: record }, ports)
    : finish(approved(record, answer.forConversation ?? false), state, ports);
}

/** What is recorded for a held call when the user stops the turn. One that has finished keeps its result. */
export function abandonedResult(stop: Stop): EventBody | undefined {
  if (stop.at === 'model') return undefined;
  if (stop.at === 'result') return { type: 'result', call: stop.call };
  const hasRun = stop.at === 'approval' && stop.call.notRewound;
  const text = `${hasRun ? 'The tool ran, but its changes to the database were dropped' : 'This call was not run'}: the user stopped the turn.`;
  return {
    type: 'result',
    call: recordOf(callOf(stop.call), { outcome: 'cancelled', text, checks: [], ...(hasRun && { notRewound: true }) }),
  };
}

/** What is recorded for a call that was running when Spotter ended or failed. */
export function interruptedResult(call: Call): EventBody {
  const text =
    'Spotter was ended while this call was running, so it is not known whether it took effect. It was not run again, and the database has none of its changes.';
  return { type: 'result', call: recordOf(call, { ...failedCheck('ran', 'failed', text), notRewound: true }) };
}

function dispatchIn(state: BranchState, call: Call, ports: LoopPorts, mayRun = false): Promise<CallRecord> {
  const { setup, signal, tools, policy } = ports;
  const { data, trusted, isRerun, turn } = state;
  const choice = turn?.event.redo ? 'auto' : toolChoiceFor(setup, (turn?.accepted ?? 1) - 1);
  const onRun = (): void => ports.append({ type: 'running', call });
  const branch = { data, setValues: setValuesIn(state), trusted, isRerun, turn };
  return dispatch(call, { ...branch, setup, signal, tools, policy, choice, mayRun, onRun });
}

async function run(state: BranchState, call: Call, ports: LoopPorts): Promise<EventBody> {
  // A call that is taken again at its approval may have run once already, which nothing undoes.
  const stop = state.held?.event.stop;
  const hasRun = stop?.at === 'approval' && stop.call.notRewound;
  const record: CallRecord = { ...(await dispatchIn(state, call, ports)), ...(hasRun && { notRewound: true }) };
  return awaitsApproval(record) ? hold({ at: 'approval', call: record }, ports) : finish(record, state, ports);
}

async function finish(call: CallRecord, state: BranchState, ports: LoopPorts): Promise<EventBody> {
  const stop: Stop = { at: 'result', call };
  const isHeld = (await holds(ports.policy, stop, state)) && !ports.signal.aborted;
  return isHeld ? hold(stop, ports) : { type: 'result', call };
}

function hold(stop: Stop, ports: LoopPorts): EventBody {
  return { type: 'hold', stop, stepping: ports.policy.stepping };
}

function approved(preview: CallRecord, forConversation: boolean): CallRecord {
  const by = forConversation ? 'user_always' : 'user';
  const checks = preview.checks.map(
    (check): Check => (check.state === 'pending' ? { ...check, state: 'passed', by } : check),
  );
  return { ...preview, checks, ...(forConversation && { trusted: true }) };
}

export function withResult(stop: Exclude<Stop, { at: 'model' }>, text: string): CallRecord {
  if (stop.at !== 'result' || stop.call.supplied) {
    const hasRun = stop.at !== 'call' && stop.call.notRewound;
    return {
      ...recordOf(callOf(stop.call), { outcome: 'ok', text, checks: [] }),
      supplied: true,
      ...(hasRun && { notRewound: true }),
    };
  }
  const { returned = stop.call.text, ...record } = stop.call;
  return text === returned ? { ...record, text } : { ...record, text, returned };
}
