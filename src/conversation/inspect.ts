import type { EventTree } from '../core/event-tree';
import type { LogEvent } from '../core/events';
import { fold } from '../core/fold';
import type { Json } from '../core/json';
import { buildRequest } from '../core/request';
import type { ControllerPorts } from './ports';

/** Whether a request was sent for this event, or is about to be. */
export function hasRequest(event: LogEvent): boolean {
  if (event.type === 'ending') return event.partial !== undefined;
  return ['reply', 'retry', 'summary'].includes(event.type) || (event.type === 'hold' && event.stop.at === 'model');
}

/** The exact request of a model call, built again from the log by the functions that built it the first time. */
export function requestOf(tree: EventTree, event: LogEvent, providers: ControllerPorts['providers']): Json {
  const state = fold(tree.pathTo(event).slice(0, -1));
  return state.setup ? providers[state.setup.model.provider].wire(buildRequest(state, state.setup)) : null;
}
