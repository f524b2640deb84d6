import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { t } from '../../../base/l10n';
import { toneIcons } from '../../../views/tone';
import { Banner, Button, Icon } from '../shared/controls';
import { Busy, EmptyPage, PageLayout, Section, useFirstField } from '../shared/page-layout';
import { ResultOrigin, ResultOutput } from '../shared/result';
import { usePage } from '../shared/use-page';
import { useRemembered } from '../shared/use-remembered';
import type { FormField, TryRequest, TryView } from './protocol';

export function TryPage(): JSX.Element {
  const { view, refusal, send, ...page } = usePage<TryView, TryRequest>();
  const last = view?.last;
  const hasResult = last !== undefined;
  // A long form would leave the result out of sight.
  useEffect(
    () => document.querySelector('.sheet-result')?.firstElementChild?.scrollIntoView({ block: 'nearest' }),
    [hasResult],
  );
  if (!view) return <EmptyPage {...page} />;
  return (
    <PageLayout
      heading={view.name}
      about={view.description && <p class="muted">{view.description}</p>}
      form={<Form view={view} send={send} />}
      refusal={refusal}
      verdict={view.isRunning ? <Busy>{t`Running…`}</Busy> : last && <Verdict {...last} />}
      result={last && <ResultOutput result={last.result} />}
    >
      {last && (
        <Section title={t`How it ran`}>
          <ResultOrigin result={last.result} />
        </Section>
      )}
    </PageLayout>
  );
}

function Verdict({ state, arguments: given, isOld, advice }: NonNullable<TryView['last']>): JSX.Element {
  return (
    <div class="stack">
      {isOld && <Banner tone="warning" icon="history">{t`This result is from before your edit. Run it again.`}</Banner>}
      <div class={`state ${state.tone}`}>
        <Icon name={toneIcons[state.tone]} />
        <strong>{state.text}</strong>
        <span class="summary muted">{given}</span>
      </div>
      {advice && (
        <Banner tone="plain" icon="info">
          {advice}
        </Banner>
      )}
    </div>
  );
}

function Form({ view, send }: { view: TryView; send(request: TryRequest): unknown }): JSX.Element {
  const { name, fields, isRewound, isRunning } = view;
  const [entries = [], setEntries] = useRemembered<[string, string][]>('values');
  const form = useFirstField<HTMLDivElement>();
  const typed = new Map(entries);
  const shownIn = (field: FormField): string => {
    const text = typed.get(field.name) ?? '';
    return field.choices && !field.choices.includes(text) ? '' : text;
  };
  const change = (field: string, text: string): void => setEntries([...typed.set(field, text)]);
  const run = (): unknown =>
    send({ type: 'run', tool: name, values: fields.map((each) => [each.name, shownIn(each)]) });
  return (
    <div class="stack" ref={form}>
      {fields.map((field) => (
        <Input key={field.name} field={field} value={shownIn(field)} onChange={change} onEnter={run} />
      ))}
      <div class="buttons">
        <Button label={t`Run`} icon="play" primary ariaDisabled={isRunning} onClick={run} />
        {isRunning && <Button label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />}
        <span class="muted">
          {isRewound
            ? t`No model is called, and no change is kept.`
            : t`The tool really runs. Only its changes to the database are dropped.`}
        </span>
      </div>
    </div>
  );
}

interface InputProps {
  field: FormField;
  value: string;
  onChange(name: string, value: string): void;
  onEnter(): unknown;
}

function Input({ field, value, onChange, onEnter }: InputProps): JSX.Element {
  const { name, choices, description, placeholder } = field;
  const id = `field-${name}`;
  const shared = {
    id,
    value,
    onInput: (event: { currentTarget: { value: string } }) => onChange(name, event.currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>
        <span class="tool-name">{name}</span> <span class="muted">{field.required ? t`required` : t`optional`}</span>
      </label>
      {description && <div class="muted">{description}</div>}
      {choices ? (
        <select {...shared}>
          <option value="">{t`(left out)`}</option>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {choice.replace(/^"(.*)"$/, '$1')}
            </option>
          ))}
        </select>
      ) : field.kind === 'json' ? (
        <textarea {...shared} class="code" placeholder={t`${placeholder}, as JSON`} />
      ) : (
        <input
          {...shared}
          type="text"
          placeholder={placeholder}
          onKeyDown={(event) => event.key === 'Enter' && !event.isComposing && onEnter()}
        />
      )}
    </div>
  );
}
