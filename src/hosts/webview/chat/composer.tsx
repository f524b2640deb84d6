import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { ChatState } from '../protocol';
import { Icon, IconButton } from '../shared/controls';
import { send } from './send';
import { useDraft } from './use-draft';
import { openModelPicker } from './welcome';

const modelIcons = { real: 'sparkle', scripted: 'note', played: 'person' };

interface Props {
  state: ChatState;
  isHeld: boolean;
}

function placeholderOf({ agent, program }: ChatState, isBusy: boolean): string {
  if (program) return program.takesLine ? t`Type a line for the program` : t`Start the program with a question`;
  return isBusy ? t`Ask the next question` : t`Ask ${agent}`;
}

export function Composer({ state, isHeld }: Props): JSX.Element {
  const { text, write, submit } = useDraft(state);
  const { model, live } = state;
  const isBusy = live !== undefined || isHeld || state.program?.isAlive === true;
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (event.key === 'Escape' && live) void send({ type: 'interrupt' });
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    submit();
  };

  return (
    <div class="composer">
      <textarea
        aria-label={t`Question`}
        placeholder={placeholderOf(state, isBusy)}
        rows={1}
        value={text}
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
            onClick={openModelPicker}
          >
            <Icon name={modelIcons[model.kind]} />
            <span class="unseen">{t`Model:`} </span>
            <span class="summary">{model.label}</span>
            <Icon name="chevron-down" />
          </button>
        )}
        <span class="spacer" />
        {isBusy && <IconButton label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />}
        <IconButton
          label={t`Step mode: hold before each step`}
          icon="debug-alt-small"
          pressed={state.stepMode}
          onClick={() => send({ type: 'toggleStepMode' })}
        />
        <IconButton label={t`Send`} icon="send" disabled={!text.trim()} onClick={submit} />
      </div>
    </div>
  );
}
