import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import type { ChatTurn, Live, WholeChatState } from '../protocol';
import { Banner, Button, Icon } from '../shared/controls';
import { Banners } from './banners';
import { Composer } from './composer';
import { Markdown } from './parts';
import { onRefusal, send } from './send';
import { Reasoning, Turn } from './turn';
import { Revealer, useChat, useFocusRecovery, useScroll } from './use-chat';
import { ModelChoice, Suggestions, Welcome } from './welcome';

export function ChatPage(): JSX.Element | null {
  const box = useRef<HTMLTextAreaElement>(null);
  const { state, reveal, setReveal } = useChat(box);
  const { list, onScroll } = useScroll(state, reveal);
  useFocusRecovery(state, box);
  const [error, setError] = useState<string>();
  useEffect(() => onRefusal(setError), []);
  // A refusal is about the branch and the file as they were.
  useEffect(() => setError(undefined), [state?.agent, state?.branch, state?.problems.length, state?.runningBranch]);
  if (!state) return null;
  const { turns, live, selected, next } = state;
  const last = turns.at(-1);
  const isHeld = !live && (last?.items.some((item) => item.kind !== 'reply' && item.stop) ?? false);
  const has = (turn: ChatTurn, key: string | undefined): boolean =>
    turn.key === key || turn.items.some((item) => item.key === key);
  const isUnfinished = next === 'continue' && last?.items.at(-1)?.kind !== 'note';
  return (
    <main class={state.walk ? 'chat walking' : 'chat'}>
      <div class="turns" ref={list} onScroll={onScroll}>
        {turns.length === 0 && !live && <Welcome state={state} />}
        <Revealer.Provider value={setReveal}>
          {turns.map((turn) => (
            <Turn
              key={turn.key}
              turn={turn}
              isRunning={live !== undefined}
              isPlayed={state.model?.kind === 'played'}
              selected={has(turn, selected) ? selected : undefined}
              reveal={has(turn, reveal?.key) ? reveal : undefined}
              next={turn === last ? next : undefined}
            />
          ))}
        </Revealer.Provider>
        {live && <Streaming live={live} />}
        {state.isUnscripted && !live && <Suggestions questions={state.questions} />}
        {state.offer && last && !live && !isHeld && <ModelChoice offer={state.offer} />}
        {isUnfinished && (
          <Banner tone="warning">
            <strong>{t`This turn did not finish.`}</strong> {t`Its finished steps are kept.`}
            <div class="buttons">
              <Button label={t`Continue`} icon="debug-continue" onClick={() => send({ type: 'retry' })} />
            </div>
          </Banner>
        )}
      </div>
      <div class="unseen" role="status">
        {announcement(state, isHeld)}
      </div>
      <Banners state={state} error={error} />
      <Composer state={state} isHeld={isHeld} box={box} />
    </main>
  );
}

/** A screen reader hears each turn once, when it rests, rather than every token. */
function announcement({ turns, live }: WholeChatState, isHeld: boolean): string {
  if (live) return t`Running.`;
  const items = turns.at(-1)?.items ?? [];
  const item = isHeld ? items.find((each) => each.kind !== 'reply' && each.stop) : items.at(-1);
  if (item?.kind === 'call') return `${item.name}: ${item.state.text}.`;
  return item?.kind === 'note' ? `${item.title}. ${item.text}` : (item?.text ?? '');
}

function Streaming({ live: { reasoning, text, isPausing, activity, done } }: { live: Live }): JSX.Element {
  return (
    <div class="streaming">
      <Reasoning text={reasoning} />
      {text && <Markdown text={text} />}
      <div class="facts">
        <Icon name="loading" spin /> {isPausing ? t`Pausing after this step` : (activity ?? t`Working`)}
        {done !== undefined && <progress value={done} aria-label={activity} />}
        {done !== undefined && `${Math.round(done * 100)}%`}
      </div>
    </div>
  );
}
