import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { post, remember, remembered, useHost } from '../shared/host';
import type { DatabaseRequest, DatabaseUpdate, OpenValue, TableChoice, TablesAnswer, TablesRequest } from './protocol';

export const send = post<DatabaseRequest>;

interface State {
  answer?: TablesAnswer;
  message?: string;
  value?: OpenValue;
  /** The last request, and the choice that the controls show until it is answered. */
  asked: { serial: number; choice?: TableChoice };
  hasStepChanged?: boolean;
}

export interface Tables {
  answer: TablesAnswer;
  choice: TableChoice;
  /** The answer is to an earlier request, or for another step. */
  isStale: boolean;
  value?: OpenValue;
  choose(part: Partial<TableChoice>): void;
  jump(by: 1 | -1): void;
}

/** What the host has answered, beside what the user has asked since. */
export function useTables(): Tables | { message: string } | undefined {
  // After a reload, an answer to a request from before it must not match a new request.
  const state = useRef<State>({ asked: { serial: Date.now(), choice: remembered('choice', undefined) } });
  const [, redraw] = useState({});
  const change = useCallback((part: Partial<State>): void => {
    state.current = { ...state.current, ...part };
    remember('choice', choiceIn(state.current));
    redraw({});
  }, []);
  useHost<DatabaseUpdate>(useCallback((update) => change(stateAfter(update)), [change]));
  useEffect(() => void send({ type: 'restore', ...state.current.asked }), []);

  const { answer, message, value, asked, hasStepChanged = false } = state.current;
  if (message !== undefined) return { message };
  if (!answer) return undefined;
  const latest = (): TableChoice => choiceIn(state.current) ?? answer.view.choice;
  const ask = (question: TablesRequest, choice: TableChoice): void => {
    const serial = state.current.asked.serial + 1;
    change({ asked: { serial, choice } });
    void send({ ...question, serial });
  };
  return {
    answer,
    choice: latest(),
    isStale: hasStepChanged || answer.serial !== asked.serial,
    value,
    choose(part) {
      const choice = { ...latest(), offset: 0, ...part };
      ask({ type: 'choose', choice }, choice);
    },
    jump: (by) => ask({ type: 'jump', by }, latest()),
  };
}

function choiceIn({ answer, asked }: State): TableChoice | undefined {
  return answer?.serial === asked.serial ? answer.view.choice : asked.choice;
}

function stateAfter(update: DatabaseUpdate): Partial<State> {
  if (update.type === 'tables') return { answer: update, message: undefined, hasStepChanged: false };
  if (update.type === 'value') return { value: update };
  return update.type === 'moved' ? { hasStepChanged: true } : { message: update.text };
}
