import type { JSX } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import { Banner, Button, Icon, toneIcons } from '../shared/controls';
import { post, remember, remembered, useHost } from '../shared/host';
import { ResultFields } from '../shared/result';
import { argumentsJson, type FormField, formFields } from './form-fields';
import type { TryRequest, TryUpdate } from './protocol';

type Tool = Extract<TryUpdate, { type: 'tool' }>;
type Result = Extract<TryUpdate, { type: 'result' }>;

export function TryPage(): JSX.Element | null {
  const [tool, setTool] = useState<Tool>();
  const [values, setValues] = useState(() => new Map(remembered<[string, string][]>('values', [])));
  const [result, setResult] = useState<Result>();
  const [error, setError] = useState<string>();
  const [isRunning, setRunning] = useState(false);
  useHost<TryUpdate>(
    useCallback((update) => {
      if (update.type === 'tool') setTool(update);
      setResult(update.type === 'result' ? update : undefined);
    }, []),
  );
  if (!tool) return null;
  const fields = formFields(tool.input);
  const change = (name: string, value: string): void => {
    const changed = new Map(values).set(name, value);
    remember('values', [...changed]);
    setValues(changed);
  };
  const run = async (): Promise<void> => {
    if (isRunning) return;
    setRunning(true);
    setResult(undefined);
    setError(await post<TryRequest>({ type: 'run', json: argumentsJson(fields, values) }));
    setRunning(false);
  };
  return (
    <main class="sheet">
      <h1>{tool.name}</h1>
      {tool.description && <p>{tool.description}</p>}
      {fields.map((field) => (
        <Input key={field.name} field={field} value={values.get(field.name) ?? ''} onChange={change} onEnter={run} />
      ))}
      <div class="buttons">
        <Button label={t`Run`} icon="play" primary disabled={isRunning} onClick={run} />
        {isRunning && <Button label={t`Stop`} icon="debug-stop" onClick={() => post<TryRequest>({ type: 'stop' })} />}
        <span class="muted">
          {tool.rewound
            ? t`No model is called, and no change is kept.`
            : t`The tool really runs. Only its changes to the database are dropped.`}
        </span>
      </div>
      {error && <Banner tone="error">{error}</Banner>}
      <div role="status" class={`state ${result?.state.tone}`}>
        {result && <Icon name={toneIcons[result.state.tone]} />}
        {result?.state.text}
      </div>
      {result && <ResultFields result={result.result} />}
    </main>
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
          onKeyDown={(event) => event.key === 'Enter' && onEnter()}
        />
      )}
    </div>
  );
}
