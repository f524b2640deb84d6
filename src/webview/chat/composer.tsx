import type { JSX, RefObject } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import type { ChatState } from '../protocol';
import { Icon, IconButton } from '../shared/controls';
import { remember, remembered } from '../shared/host';
import { send } from './send';

const modelIcons = { real: 'sparkle', scripted: 'note', played: 'person' };

interface Props {
  state: ChatState;
  isHeld: boolean;
  box: RefObject<HTMLTextAreaElement>;
}

export function Composer({ state, isHeld, box }: Props): JSX.Element {
  const [draft, setDraft] = useState(() => remembered('draft', ''));
  const { model, live, agent } = state;
  const isBusy = live !== undefined || isHeld;
  const write = (text: string): void => {
    setDraft(text);
    remember('draft', text);
  };
  const ask = async (): Promise<void> => {
    const text = draft.trim();
    if (!text || live) return;
    write('');
    // A question that was refused goes back into the box, in front of what has been typed since.
    if (!(await send({ type: 'ask', text }))) write(text + (box.current?.value ? `\n${box.current.value}` : ''));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && isBusy) void send({ type: 'stop' });
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void ask();
  };

  return (
    <div class="composer">
      <textarea
        ref={box}
        aria-label={t`Question`}
        placeholder={isHeld ? t`A new question stops the held turn` : t`Ask ${agent}`}
        rows={1}
        value={draft}
        onInput={(event) => write(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="composer-bar">
        {model && (
          <button
            type="button"
            class="model"
            title={
              model.replaces
                ? t`Model: ${model.label}, in place of the agent file's ${model.replaces}. Click to change it.`
                : t`Model: ${model.label}. Click to change it.`
            }
            onClick={() => send({ type: 'chooseModel' })}
          >
            <Icon name={modelIcons[model.kind]} />
            <span class="unseen">{t`Model:`} </span>
            <span class="summary">{model.label}</span>
            <Icon name="chevron-down" />
          </button>
        )}
        <span class="spacer" />
        <IconButton
          label={t`Step mode: hold before each step`}
          icon="debug-alt-small"
          pressed={state.stepMode}
          onClick={() => send({ type: 'toggleStepMode' })}
        />
        {isBusy && <IconButton label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />}
        <IconButton label={t`Send`} icon="send" disabled={live !== undefined || !draft.trim()} onClick={ask} />
      </div>
    </div>
  );
}
