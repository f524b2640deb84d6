import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { t } from '../../../base/l10n';
import type { ChatTurn, Live, WholeChatState } from '../protocol';
import { Banner, Button, Icon } from '../shared/controls';
import { Banners } from './banners';
import { Composer } from './composer';
import { watchKeyboard } from './keyboard';
import { ProgramEnd, ProgramRunning, ProgramWelcome } from './program';
import { send } from './send';
import { Markdown } from './turn/parts';
import { lastStepOf, Reasoning, Turn } from './turn/turn';
import { RevealContext, SituationContext, useChat, useScroll } from './use-chat';
import { WaitingQuestions } from './waiting-questions';
import { ModelAlternatives, Suggestions, Welcome } from './welcome';

export function ChatPage(): JSX.Element | null {
  const { state, reveal, setReveal } = useChat();
  const { list, onScroll } = useScroll(state, reveal);
  useLayoutEffect(watchKeyboard, []);
  if (!state) return null;
  const { turns, live, selected, next, program } = state;
  const last = turns.at(-1);
  const isHeld = !live && (last?.items.some((item) => item.kind !== 'reply' && item.stop) ?? false);
  const has = (turn: ChatTurn, key: string | undefined): boolean =>
    turn.key === key || turn.items.some((item) => item.key === key);
  const isUnfinished = next === 'continue' && lastStepOf(last)?.kind !== 'note';
  // A program that waits for its next question is no obstacle to a rerun, which ends it.
  const isRunning = live !== undefined && program?.phase !== 'waiting';
  return (
    <main class={['chat', state.walk && 'walking', isRunning && 'running'].filter(Boolean).join(' ')}>
      <div class="turns" ref={list} onScroll={onScroll}>
        {turns.length === 0 &&
          !live &&
          (program ? <ProgramWelcome state={state} program={program} /> : <Welcome state={state} />)}
        <RevealContext.Provider value={setReveal}>
          <SituationContext.Provider value={state.situation}>
            {turns.map((turn) => (
              <Turn
                key={turn.key}
                turn={turn}
                isRunning={isRunning}
                isLost={turn === last && program?.isLost}
                userPlaysModel={state.model?.kind === 'played'}
                selected={has(turn, selected) ? selected : undefined}
                reveal={has(turn, reveal?.key) ? reveal : undefined}
                next={turn === last ? next : undefined}
              />
            ))}
          </SituationContext.Provider>
        </RevealContext.Provider>
        {live &&
          (program?.phase ? <ProgramRunning program={program} /> : <Streaming live={live} retry={last?.retry} />)}
        {program && !live && <ProgramEnd program={program} />}
        {state.isUnscripted && !live && <Suggestions key={last?.key} state={state} />}
        {state.alternatives && last && !live && !isHeld && <ModelAlternatives alternatives={state.alternatives} />}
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
      <Banners state={state} />
      <WaitingQuestions draft={state.draft} isHeld={isHeld} />
      <Composer state={state} isHeld={isHeld} />
    </main>
  );
}

/** A screen reader hears each turn once, when it ends or is held, rather than every token. */
function announcement({ turns, live }: WholeChatState, isHeld: boolean): string {
  if (live) return t`Running.`;
  const items = turns.at(-1)?.items ?? [];
  const item = isHeld ? items.find((each) => each.kind !== 'reply' && each.stop) : items.at(-1);
  if (item?.kind === 'call') return `${item.name}: ${item.state.text}.`;
  return item?.kind === 'note' ? `${item.title}. ${item.text}` : (item?.text ?? '');
}

function Streaming({ live, retry }: { live: Live; retry: string | undefined }): JSX.Element {
  const { reasoning, text, isPausing, activity, done } = live;
  // The first words that arrive show that the retry has worked.
  const status = isPausing ? t`Pausing after this step` : (activity ?? (text || reasoning ? undefined : retry));
  return (
    <div class="streaming">
      <Reasoning text={reasoning} />
      {text && <Markdown text={text} />}
      <div class="facts">
        <Icon name="loading" spin />
        <span class="summary" title={status}>
          {status ?? t`Working`}
        </span>
        {done !== undefined && <progress value={done} aria-label={activity} />}
        {done !== undefined && `${Math.round(done * 100)}%`}
      </div>
    </div>
  );
}
