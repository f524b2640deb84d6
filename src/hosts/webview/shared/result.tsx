import type { ComponentChildren, JSX } from 'preact';
import { t } from '../../../base/l10n';
import { toneIcons } from '../../../views/tone';
import type { ResultView } from '../protocol';
import { Banner, Icon } from './controls';
import { ChangedRows } from './grid';

export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="field">
      <div class="field-label">{label}</div>
      {children}
    </div>
  );
}

/** Nothing is drawn for a text that is absent. */
export function TextField({ label, text }: { label: string; text: string | undefined }): JSX.Element | null {
  if (text === undefined) return null;
  return (
    <Field label={label}>
      <pre>{text}</pre>
    </Field>
  );
}

export function ResultImages({ result: { images } }: ResultProps): JSX.Element | null {
  if (!images?.length) return null;
  return (
    <Field label={t`Images in the result`}>
      {images.map((url, index) => (
        <img
          key={index}
          class="result-image"
          src={url}
          alt={t`Returned by the tool, ${index + 1} of ${images.length}`}
        />
      ))}
    </Field>
  );
}

interface ResultProps {
  result: ResultView;
  onShowAll?(): unknown;
}

/** A call's result and its changed rows. */
export function ResultOutput({ result, onShowAll }: ResultProps): JSX.Element {
  return (
    <>
      <TextField label={t`Result, as the model gets it`} text={result.text} />
      <ResultImages result={result} />
      <TextField label={t`Returned by the tool, before your edit`} text={result.returned} />
      <TextField label={t`Sets for later calls`} text={result.set} />
      {result.cut && <Banner tone="warning">{result.cut}</Banner>}
      {result.changes && (
        <Field label={result.changes.summary}>
          <ChangedRows changes={result.changes} onShowAll={onShowAll} />
        </Field>
      )}
    </>
  );
}

/** What the tool printed, its SQL and its checks. */
export function ResultOrigin({ result }: ResultProps): JSX.Element {
  return (
    <>
      {result.log && <TextField label={t`Printed by the tool`} text={result.log} />}
      {result.sql && (
        <Field label="SQL">
          <pre>
            {result.sql}
            {result.parameters && <span class="parameters">{result.parameters}</span>}
          </pre>
        </Field>
      )}
      {result.checks.length > 0 && (
        <Field label={t`Checks`}>
          <ul class="checks">
            {result.checks.map(({ label, text, tone }) => (
              <li key={label} class={tone} title={text}>
                <Icon name={tone === 'plain' ? 'dash' : toneIcons[tone]} />
                {label}
                <span class="unseen">: {text}</span>
              </li>
            ))}
          </ul>
        </Field>
      )}
    </>
  );
}
