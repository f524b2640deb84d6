import type { Json } from '../base/json';
import type { EventTree } from '../core/log/event-tree';
import type { LogEvent } from '../core/log/events';
import { fold } from '../core/log/fold';
import { bodyOf } from '../core/log/sent-request';
import { buildRequest } from '../core/loop/request';
import type { ControllerPorts } from './ports';

/** Whether a request was sent for this event, or is about to be. */
export function hasRequest(event: LogEvent): boolean {
  if (event.type === 'ending') return event.partial !== undefined;
  if (event.type === 'hold') return event.stop.at === 'model';
  return ['request', 'reply', 'retry', 'summary'].includes(event.type);
}

/** The request of a model call, as it was sent. Where the log has none, it is the one that would be sent today. */
export function requestOf(tree: EventTree, event: LogEvent, providers: ControllerPorts['providers']): Json {
  const path = tree.pathTo(event).slice(0, event.type === 'request' ? undefined : -1);
  const state = fold(path);
  if (path.at(-1)?.type === 'request') return bodyOf(state.sent);
  return state.setup ? providers[state.setup.model.provider].wire(buildRequest(state, state.setup)) : null;
}
