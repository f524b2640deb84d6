import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { t } from '../../../../base/l10n';
import type { ChatCall, StopView } from '../../protocol';
import { Button, Link } from '../../shared/controls';
import { request, send } from '../send';
import { type EditorProps, InlineEditor } from './parts';

export type Editing = 'input' | 'result' | 'deny' | 'rerun';

/** Tells the host that an edit is open, so that a Step or Continue shortcut does not discard what is being typed. */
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
  const { id, at, answers } = stop;
  useOpenEdit(id, editing !== undefined);
  const editors = {
    input: {
      label: t`Arguments`,
      initial: call.input,
      action: t`Use these arguments`,
      code: true,
      requestFor: (json) => ({ type: 'editInput', stop: id, json }),
    },
    result: {
      label: at === 'result' ? t`Result` : t`Result (the tool will not run)`,
      initial: at === 'result' ? (call.result?.editable ?? '') : '',
      action: t`Use this result`,
      code: true,
      requestFor: (text) => ({ type: 'answer', stop: id, answer: { action: 'setResult', text } }),
    },
    deny: {
      label: t`Reason, for the model`,
      initial: '',
      action: t`Deny`,
      requestFor: (reason) => ({ type: 'answer', stop: id, answer: { action: 'deny', reason } }),
    },
  } satisfies Record<string, Omit<EditorProps, 'id' | 'onClose'>>;
  if (editing && editing !== 'rerun')
    return <InlineEditor id={`${id} ${editing}`} {...editors[editing]} onClose={() => onEdit(undefined)} />;
  const approve = (forConversation: boolean) => () =>
    send({ type: 'answer', stop: id, answer: { action: 'approve', forConversation } });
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
        {answers.includes('editInput') && <Link label={t`Edit arguments`} onClick={() => onEdit('input')} />}
        {answers.includes('setResult') && (
          <Link label={at === 'result' ? t`Edit result` : t`Supply result`} onClick={() => onEdit('result')} />
        )}
        {answers.includes('deny') && <Link label={t`Deny with a reason`} onClick={() => onEdit('deny')} />}
      </div>
    </div>
  );
}
