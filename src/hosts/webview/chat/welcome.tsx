import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { t } from '../../../base/l10n';
import type { ChatState } from '../protocol';
import { Icon, Link } from '../shared/controls';
import { moveKeyboard, questionBox } from './keyboard';
import { send } from './send';

const introductions = {
  real: t`Ask a question, and follow each step of the loop in the Messages tree.`,
  scripted: t`The model is scripted: its replies come from a file. The tools really run.`,
  played: t`You play the model. Ask a question, then answer it or call a tool in the model's place.`,
};

/** An empty chat. It asks one thing at a time: first a model, if one is needed, and then a question. */
export function Welcome({ state }: { state: ChatState }): JSX.Element {
  const { agent, model, alternatives, draft } = state;
  return (
    <div class="welcome">
      <h1>{agent}</h1>
      {alternatives ? (
        <ModelAlternatives alternatives={alternatives} />
      ) : (
        <>
          <p class="muted">{introductions[model?.kind ?? 'real']}</p>
          <Suggestions key={draft.id} state={state} />
        </>
      )}
    </div>
  );
}

export function Suggestions({ state: { questions, draft, branch } }: { state: ChatState }): JSX.Element {
  // The buttons stay until the turn is drawn, so a second click can still find them.
  const isAsked = useRef(false);
  const ask = async (text: string): Promise<void> => {
    if (isAsked.current) return;
    isAsked.current = true;
    isAsked.current = await send({ type: 'suggest', draft: draft.id, branch, text });
  };
  return (
    <div class="choices">
      {questions.map((text) => (
        <button type="button" key={text} class="suggestion" onClick={() => ask(text)}>
          {text}
        </button>
      ))}
    </div>
  );
}

/** Focus moves to the question box first, so that it returns there when the picker closes. */
export function openModelPicker(): void {
  moveKeyboard(questionBox);
  void send({ type: 'chooseModel' });
}

export function ModelAlternatives({
  alternatives: { title = t`Choose a model`, lead, why, options },
}: {
  alternatives: NonNullable<ChatState['alternatives']>;
}): JSX.Element {
  return (
    <section class="choices model-choice" aria-label={t`Choose a model`}>
      <h2>{title}</h2>
      {options.map(({ label, detail, icon, choice }) => (
        <button type="button" key={label} class="offer" onClick={() => send({ type: 'chooseModel', choice })}>
          <Icon name={icon} />
          <span>{label}</span>
          <span class="muted">{detail}</span>
        </button>
      ))}
      <div class="links">
        <Link label={t`More models…`} onClick={openModelPicker} />
        <Link label={t`Check again`} onClick={() => send({ type: 'checkModel' })} />
      </div>
      {why ? (
        <details class="muted">
          <summary>{lead}</summary>
          {why}
        </details>
      ) : (
        <div class="muted">{lead}</div>
      )}
    </section>
  );
}
