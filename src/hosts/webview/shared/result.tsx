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

interface ResultProps {
  result: ResultView;
  onShowAll?(): unknown;
}

export function ResultFields(props: ResultProps): JSX.Element {
  return (
    <>
      <ResultOutput {...props} />
      <ResultOrigin {...props} />
    </>
  );
}

/** A call's result and its changed rows. */
export function ResultOutput({ result, onShowAll }: ResultProps): JSX.Element {
  return (
    <>
      <Field label={t`Result, as the model gets it`}>
        <pre>{result.text}</pre>
      </Field>
      {result.returned !== undefined && (
        <Field label={t`Returned by the tool, before your edit`}>
          <pre>{result.returned}</pre>
        </Field>
      )}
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
      {result.log && (
        <Field label={t`Printed by the tool`}>
          <pre>{result.log}</pre>
        </Field>
      )}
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
