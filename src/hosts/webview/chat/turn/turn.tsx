import type { ComponentChildren, JSX } from 'preact';
import { memo } from 'preact/compat';
import { formatNumber, t } from '../../../../base/l10n';
import type { ChatItem, ChatReply, ChatRequest, ChatState, ChatTurn } from '../../protocol';
import { Banner, Icon, IconButton, Link } from '../../shared/controls';
import { useRemembered } from '../../shared/use-remembered';
import { moveKeyboard, placeNamed } from '../keyboard';
import { send } from '../send';
import { type EditRequest, type Reveal, useEditRequest } from '../use-chat';
import { MarkedText, TurnFacts } from './answer';
import { CallCard } from './call-card';
import { Note } from './note';
import { BranchSwitch, CopyButton, InlineEditor } from './parts';

interface Props {
  turn: ChatTurn;
  isRunning: boolean;
  /** The program that was held in it is gone, so its stop takes no answer. */
  isLost?: boolean;
  /** The user writes every reply. */
  userPlaysModel: boolean;
  /** `selected` and `reveal` are given only when they are in this turn, so that other turns are not redrawn. */
  selected?: string;
  reveal?: Reveal;
  /** Only for the last turn. */
  next?: ChatState['next'];
}

/** The item that says how the turn stands. */
export function lastStepOf(turn: ChatTurn | undefined): ChatItem | undefined {
  return turn?.items.findLast((item) => item.kind !== 'note' || !item.isAside);
}

export const Turn = memo(({ turn, isRunning, isLost, userPlaysModel, selected, reveal, next }: Props): JSX.Element => {
  const last = lastStepOf(turn);
  const content = (given: ChatItem): JSX.Element => {
    const item = isLost && given.kind !== 'reply' ? { ...given, stop: undefined } : given;
    const offered = given === last ? next : undefined;
    if (item.kind === 'reply') return <Reply reply={item} isRunning={isRunning} next={offered} />;
    const { edit, trace }: Partial<Reveal> = item.key === reveal?.key ? reveal : {};
    if (item.kind === 'note')
      return (
        <Note note={item} isRunning={isRunning} userPlaysModel={userPlaysModel} next={offered} editRequest={edit} />
      );
    return <CallCard call={item} isRunning={isRunning} editRequest={edit} trace={trace} />;
  };
  return (
    <article class={turn.withdrawn ? 'turn withdrawn' : 'turn'}>
      {turn.gap && <Gap gap={turn.gap} next={turn.number ?? 0} />}
      <Place name={turn.key} selected={selected}>
        <Question turn={turn} isRunning={isRunning} editRequest={turn.key === reveal?.key ? reveal.edit : undefined} />
      </Place>
      {turn.items.map((item) => (
        <Place key={item.key} name={item.key} selected={selected}>
          {content(item)}
        </Place>
      ))}
      {turn.withdrawn && <p class="withdrawal">{turn.withdrawn}</p>}
    </article>
  );
});

function Gap({ gap: { count, first, last }, next }: { gap: NonNullable<ChatTurn['gap']>; next: number }): JSX.Element {
  const show = (key: string): void => {
    moveKeyboard(() => placeNamed(key));
    void send({ type: 'showTurn', key });
  };
  return (
    <div class="gap">
      {first && <Link label={t`Show later turns`} onClick={() => show(first)} />}
      <span>{t`Turns ${formatNumber(next - count)} to ${formatNumber(next - 1)} are hidden`}</span>
      <Link label={t`Show earlier turns`} onClick={() => show(last)} />
    </div>
  );
}

function Place({
  name,
  selected,
  children,
}: {
  name: string;
  selected?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div
      class={name === selected ? 'place selected' : 'place'}
      data-key={name}
      tabIndex={-1}
      aria-current={name === selected ? 'step' : undefined}
    >
      {children}
    </div>
  );
}

function Question({
  turn,
  isRunning,
  editRequest,
}: {
  turn: ChatTurn;
  isRunning: boolean;
  editRequest?: EditRequest;
}): JSX.Element {
  const [isEditing, setEditing] = useRemembered<boolean>(`editing ${turn.key}`);
  useEditRequest(editRequest, () => setEditing(true));
  if (isEditing) {
    const requestFor = (question: string): ChatRequest => ({ type: 'rerun', step: turn.key, question });
    return (
      <InlineEditor
        id={turn.key}
        label={t`Question`}
        initial={turn.question}
        action={t`Rerun`}
        requestFor={requestFor}
        onClose={() => setEditing(false)}
      />
    );
  }
  return (
    <div class="question-row">
      <span class="tools">
        <IconButton
          label={t`Save as test`}
          icon="beaker"
          disabled={isRunning}
          onClick={() => send({ type: 'saveAsTest', turn: turn.key })}
        />
        <IconButton
          label={t`Edit and rerun this question`}
          icon="edit"
          disabled={isRunning}
          onClick={() => setEditing(true)}
        />
      </span>
      <BranchSwitch variants={turn.variants} />
      <div class="question">{turn.question}</div>
    </div>
  );
}

export function Reasoning({ text }: { text: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <details class="reasoning">
      <summary>{t`Reasoning`}</summary>
      {text}
    </details>
  );
}

interface ReplyProps {
  reply: ChatReply;
  isRunning: boolean;
  next: ChatState['next'];
}

function Reply({ reply, isRunning, next }: ReplyProps): JSX.Element {
  const { key, text, discarded, author, label } = reply;
  const leadsToCalls = !(reply.happened || label || discarded || reply.variants || next);
  return (
    <div class={discarded ? 'reply discarded' : leadsToCalls ? 'reply leading' : 'reply'}>
      {reply.modelChange && <div class="model-change">{reply.modelChange}</div>}
      <Reasoning text={reply.reasoning} />
      {text && <MarkedText text={text} marks={reply.marks} />}
      {reply.happened && <TurnFacts facts={reply.happened} />}
      {discarded && <Banner tone="warning">{t`This reply was discarded: ${discarded}.`}</Banner>}
      <div class="facts">
        {author && <Icon name={author === 'user' ? 'person' : 'inbox'} />}
        {label && <span title={t`No model was called for this reply.`}>{label}</span>}
        <BranchSwitch variants={reply.variants} />
        <span class={next ? '' : 'tools'}>
          {text && <CopyButton text={text} />}
          <IconButton
            label={author ? t`Open the request, which was never sent` : t`Open the exact request`}
            icon="json"
            onClick={() => send({ type: 'openRequest', key })}
          />
          <IconButton
            label={t`Resample this decision`}
            icon="graph"
            disabled={isRunning}
            onClick={() => send({ type: 'resample', reply: key })}
          />
          {next === 'retry' ? (
            <IconButton label={t`Retry`} icon="refresh" onClick={() => send({ type: 'retry' })} />
          ) : (
            author !== 'program' && (
              <IconButton
                label={t`Rerun from this model call`}
                icon="debug-rerun"
                disabled={isRunning}
                onClick={() => send({ type: 'rerun', step: key })}
              />
            )
          )}
        </span>
        <span class="facts-text tools" title={[reply.model, reply.facts].filter(Boolean).join(' · ')}>
          {reply.stopReason}
        </span>
      </div>
    </div>
  );
}
