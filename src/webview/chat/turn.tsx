import type { ComponentChildren, JSX } from 'preact';
import { memo } from 'preact/compat';
import { useEffect } from 'preact/hooks';
import type { ChatItem, ChatNote, ChatReply, ChatState, ChatTurn } from '../protocol';
import { Banner, Button, IconButton } from '../shared/controls';
import { useRemembered } from '../shared/use-remembered';
import { CallCard } from './call-card';
import { ContextBar } from './context-chart';
import { BranchSwitch, CopyButton, InlineEditor, Markdown } from './parts';
import { request, send } from './send';
import { StepButtons } from './stop-controls';
import type { Reveal } from './use-chat';

interface Props {
  turn: ChatTurn;
  isRunning: boolean;
  /** These two only when they are within this turn, so that the others need no drawing. */
  selected?: string;
  reveal?: Reveal;
  /** Only for the last turn. */
  next?: ChatState['next'];
}

export const Turn = memo(({ turn, isRunning, selected, reveal, next }: Props): JSX.Element => {
  const last = turn.items.at(-1);
  const content = (item: ChatItem): JSX.Element => {
    const offered = item === last ? next : undefined;
    if (item.kind === 'reply') return <Reply reply={item} isRunning={isRunning} next={offered} />;
    if (item.kind === 'note') return <Note note={item} isRunning={isRunning} next={offered} />;
    return (
      <CallCard call={item} isRunning={isRunning} editRequest={item.key === reveal?.key ? reveal.edit : undefined} />
    );
  };
  return (
    <article class="turn">
      <Place name={turn.key} selected={selected}>
        <Question turn={turn} isRunning={isRunning} editRequest={turn.key === reveal?.key ? reveal.edit : undefined} />
      </Place>
      {turn.items.map((item) => (
        <Place key={item.key} name={item.key} selected={selected}>
          {content(item)}
        </Place>
      ))}
    </article>
  );
});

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
  editRequest?: number;
}): JSX.Element {
  const [isEditing, setEditing] = useRemembered<boolean>(`editing ${turn.key}`);
  useEffect(() => {
    if (editRequest) setEditing(true);
  }, [editRequest]);
  if (isEditing) {
    const onSubmit = (question: string): Promise<string | undefined> =>
      request({ type: 'rerun', step: turn.key, question });
    return (
      <InlineEditor
        id={turn.key}
        label="Question"
        initial={turn.question}
        action="Rerun"
        onSubmit={onSubmit}
        onClose={() => setEditing(false)}
      />
    );
  }
  return (
    <div class="question-row">
      <span class="tools">
        <IconButton
          label="Edit and rerun this question"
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
      <summary>Reasoning</summary>
      {text}
    </details>
  );
}

interface ItemProps {
  isRunning: boolean;
  next: ChatState['next'];
}

function Reply({ reply, isRunning, next }: ItemProps & { reply: ChatReply }): JSX.Element {
  const { key, text, discarded } = reply;
  return (
    <div class={discarded ? 'reply discarded' : 'reply'}>
      <Reasoning text={reply.reasoning} />
      {text && <Markdown text={text} />}
      {discarded && <Banner tone="warning">This reply was discarded: {discarded}.</Banner>}
      <div class="facts">
        {reply.context && <ContextBar context={reply.context} />}
        <span class="facts-text" title={`${reply.model} · ${reply.facts}`}>
          {reply.scripted && 'scripted · '}
          {reply.facts}
        </span>
        <BranchSwitch variants={reply.variants} />
        <span class={next ? '' : 'tools'}>
          {text && <CopyButton text={text} />}
          <IconButton label="Open the exact request" icon="json" onClick={() => send({ type: 'openRequest', key })} />
          {next === 'Retry' ? (
            <IconButton label="Retry" icon="refresh" onClick={() => send({ type: 'retry' })} />
          ) : (
            <IconButton
              label="Rerun from this model call"
              icon="debug-rerun"
              disabled={isRunning}
              onClick={() => send({ type: 'rerun', step: key })}
            />
          )}
        </span>
      </div>
    </div>
  );
}

function Note({ note, isRunning, next }: ItemProps & { note: ChatNote }): JSX.Element | null {
  const { key, stop, setting } = note;
  if (stop && isRunning) return null;
  return (
    <>
      {note.partial && <Markdown text={note.partial} />}
      <Banner tone={note.tone} icon={note.title.startsWith('Summary') ? 'fold' : undefined}>
        <strong>{note.title}.</strong> {note.text} <BranchSwitch variants={note.variants} />
        {(stop || next) && (
          <div class="buttons">
            {stop && <StepButtons stop={stop} />}
            {stop && <Button label="Open the request" icon="json" onClick={() => send({ type: 'openRequest', key })} />}
            {setting && (
              <Button
                label={`Edit ${setting.join('.')}`}
                icon="go-to-file"
                onClick={() => send({ type: 'openAgentFile', setting })}
              />
            )}
            {next && (
              <Button
                label={next}
                icon={next === 'Retry' ? 'refresh' : 'debug-continue'}
                onClick={() => send({ type: 'retry' })}
              />
            )}
          </div>
        )}
      </Banner>
    </>
  );
}
