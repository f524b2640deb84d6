import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { t } from '../../../base/l10n';
import type { ChatCall, ChatRequest, StopView } from '../protocol';
import { Button } from '../shared/controls';
import { InlineEditor } from './parts';
import { request, send } from './send';

export type Editing = 'input' | 'result' | 'deny' | 'rerun';

/** Tells the host, so that a key which would go on from this stop does not drop what is being typed. */
export function useOpenEdit(stop: string, isOpen: boolean): void {
  useLayoutEffect(() => {
    void request({ type: 'editing', stop, isOpen });
    return isOpen ? () => void request({ type: 'editing', stop, isOpen: false }) : undefined;
  }, [stop, isOpen]);
}

export function StepButtons({ stop }: { stop: StopView }): JSX.Element {
  const answer = (action: 'step' | 'continue') => () => send({ type: 'answer', stop: stop.id, answer: { action } });
  return (
    <span class="buttons stepping">
      <Button label={t`Step`} icon="debug-step-over" title={t`Step (F10)`} primary onClick={answer('step')} />
      <Button label={t`Continue`} icon="debug-continue" title={t`Continue (F5)`} onClick={answer('continue')} />
    </span>
  );
}

interface Props {
  call: ChatCall;
  stop: StopView;
  editing: Editing | undefined;
  onEdit(editing: Editing | undefined): void;
}

/** What the user can do with a call that the gate holds. */
export function StopControls({ call, stop, editing, onEdit }: Props): JSX.Element {
  const onClose = (): void => onEdit(undefined);
  const { id, at, answers } = stop;
  useOpenEdit(id, editing !== undefined);
  if (editing === 'input') {
    const requestFor = (json: string): ChatRequest => ({ type: 'editInput', stop: id, json });
    return (
      <InlineEditor
        id={`${id} ${editing}`}
        label={t`Arguments`}
        initial={call.input}
        action={t`Use these arguments`}
        code
        {...{ requestFor, onClose }}
      />
    );
  }
  if (editing === 'result') {
    const requestFor = (text: string): ChatRequest => ({
      type: 'answer',
      stop: id,
      answer: { action: 'setResult', text },
    });
    const [label, initial] =
      at === 'result' ? [t`Result`, call.result?.editable ?? ''] : [t`Result (the tool will not run)`, ''];
    return (
      <InlineEditor
        id={`${id} ${editing}`}
        action={t`Use this result`}
        code
        {...{ label, initial, requestFor, onClose }}
      />
    );
  }
  if (editing === 'deny') {
    const requestFor = (reason: string): ChatRequest => ({
      type: 'answer',
      stop: id,
      answer: { action: 'deny', reason },
    });
    return (
      <InlineEditor
        id={`${id} ${editing}`}
        label={t`Reason, for the model`}
        initial=""
        action={t`Deny`}
        {...{ requestFor, onClose }}
      />
    );
  }
  const approve = (forConversation: boolean) => () =>
    send({ type: 'answer', stop: id, answer: { action: 'approve', forConversation } });
  const link = (label: string, to: Editing): JSX.Element => (
    <button type="button" class="link" onClick={() => onEdit(to)}>
      {label}
    </button>
  );
  return (
    <div class="stop-controls">
      {at === 'approval' ? (
        <div class="buttons decisions">
          <Button label={t`Approve`} icon="check" primary onClick={approve(false)} />
          <Button
            label={t`Deny`}
            icon="close"
            onClick={() => send({ type: 'answer', stop: id, answer: { action: 'deny' } })}
          />
          <Button label={t`Approve for this conversation`} onClick={approve(true)} />
        </div>
      ) : (
        <StepButtons stop={stop} />
      )}
      <div class="links">
        {answers.includes('editInput') && link(t`Edit arguments`, 'input')}
        {link(at === 'result' ? t`Edit result` : t`Supply result`, 'result')}
        {answers.includes('deny') && link(t`Deny with a reason`, 'deny')}
      </div>
    </div>
  );
}
