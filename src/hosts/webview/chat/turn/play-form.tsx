import type { JSX } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { t } from '../../../../base/l10n';
import type { PlayableTool } from '../../protocol';
import { Banner, Button, IconButton } from '../../shared/controls';
import { useRemembered } from '../../shared/use-remembered';
import { moveKeyboard } from '../keyboard';
import { request, send, showRefusal, useRefusal } from '../send';
import { SituationContext } from '../use-chat';
import { useOpenEdit } from './stop-controls';

interface DraftCall {
  id: number;
  name: string;
  json: string;
  /** The name is typed, not picked. */
  isTyped: boolean;
}

interface Draft {
  text: string;
  calls: DraftCall[];
}

const typingPauseMs = 250;

interface Props {
  stop: string;
  tools: PlayableTool[];
  onClose(): void;
}

/** The user writes the model's reply. The draft is kept while the form is closed or the page hidden. */
export function PlayForm({ stop, tools, onClose }: Props): JSX.Element {
  const [draft = { text: '', calls: [] }, setDraft] = useRemembered<Draft>(`reply ${stop}`);
  const refusal = useRefusal(stop);
  const form = useRef<HTMLFieldSetElement>(null);
  const { text, calls } = draft;
  useOpenEdit(stop, text !== '' || calls.length > 0);
  const change = (part: Partial<Draft>): void => {
    if (refusal) showRefusal(undefined);
    setDraft({ ...draft, ...part });
  };
  const addCall = (): void => {
    const [{ name, skeleton } = { name: '', skeleton: '{}' }] = tools;
    change({ calls: [...calls, { id: (calls.at(-1)?.id ?? 0) + 1, name, json: skeleton, isTyped: !name }] });
    moveKeyboard(() => form.current?.querySelectorAll('select')[calls.length]);
  };
  const submit = async (): Promise<void> => {
    const answer = { action: 'playModel', text, calls: calls.map(({ name, json }) => ({ name, json })) } as const;
    if (await send({ type: 'answer', stop, answer }, stop)) setDraft(undefined);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isSubmit = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (event.isComposing || (!isSubmit && event.key !== 'Escape')) return;
    event.preventDefault();
    event.stopPropagation();
    if (isSubmit) void submit();
    else onClose();
  };
  return (
    <fieldset class="inline-editor play" aria-label={t`Write the model's reply`} ref={form} onKeyDown={onKeyDown}>
      <label>
        <span class="field-label">{calls.length > 0 ? t`Text before the calls (optional)` : t`Answer`}</span>
        <textarea
          value={text}
          placeholder={calls.length > 0 ? undefined : t`Answer in the model's place, or add a tool call`}
          onInput={(event) => change({ text: event.currentTarget.value })}
        />
      </label>
      {calls.map((call, index) => (
        <CallFields
          key={call.id}
          {...{ call, tools }}
          number={index + 1}
          onChange={(changed) => change({ calls: calls.with(index, changed) })}
          onRemove={() => change({ calls: calls.toSpliced(index, 1) })}
        />
      ))}
      {refusal && <Banner tone="error">{refusal.text}</Banner>}
      <div class="buttons">
        <Button label={t`Use this reply`} primary onClick={submit} />
        <Button label={t`Add a tool call`} icon="add" onClick={addCall} />
        <Button label={t`Cancel`} onClick={onClose} />
      </div>
    </fieldset>
  );
}

/** Why the loop would refuse the call, once the user has paused in typing it. */
function useWarning({ name, json }: DraftCall): string | undefined {
  const [warning, setWarning] = useState<string>();
  const situation = useContext(SituationContext);
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const reason = await request({ type: 'checkCall', name, json });
      if (isCurrent) setWarning(reason);
    }, typingPauseMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [name, json, situation]);
  return warning;
}

interface CallProps {
  call: DraftCall;
  number: number;
  tools: PlayableTool[];
  onChange(call: DraftCall): void;
  onRemove(): void;
}

function CallFields({ call, number, tools, onChange, onRemove }: CallProps): JSX.Element {
  const warning = useWarning(call);
  const tool = call.isTyped ? undefined : tools.find(({ name }) => name === call.name);
  const pick = (name: string): void => {
    const picked = tools.find((each) => each.name === name);
    // Arguments that the user has worked on are not thrown away.
    const json = picked && call.json === (tool?.skeleton ?? '{}') ? picked.skeleton : call.json;
    onChange({ ...call, name: picked?.name ?? call.name, json, isTyped: !picked });
  };
  return (
    <fieldset class="inline-editor play-call" aria-label={t`Call ${number}`}>
      <div class="play-tool">
        <select aria-label={t`Tool`} value={tool?.name ?? ''} onChange={(event) => pick(event.currentTarget.value)}>
          {tools.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
          <option value="">{t`Another name…`}</option>
        </select>
        {!tool && (
          <input
            aria-label={t`Name of the tool`}
            spellcheck={false}
            value={call.name}
            onInput={(event) => onChange({ ...call, name: event.currentTarget.value, isTyped: true })}
          />
        )}
        <IconButton label={t`Remove this call`} icon="close" onClick={onRemove} />
      </div>
      {tool?.description && <div class="field-label">{tool.description}</div>}
      <textarea
        class="code"
        aria-label={t`Arguments`}
        spellcheck={false}
        value={call.json}
        onInput={(event) => onChange({ ...call, json: event.currentTarget.value })}
      />
      <div aria-live="polite">
        {warning && (
          <Banner tone="warning">
            {warning}
            <div class="muted">{t`You can send it all the same, to see what the loop does with a bad call.`}</div>
          </Banner>
        )}
      </div>
    </fieldset>
  );
}
