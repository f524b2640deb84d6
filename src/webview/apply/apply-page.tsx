import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import { Banner, Button } from '../shared/controls';
import { ChangedRows, Grid } from '../shared/grid';
import { post, useHost } from '../shared/host';
import type { ApplyRequest, ApplyUpdate, RedoneView, RowVersions } from './protocol';

export function ApplyPage(): JSX.Element | null {
  const [update, setUpdate] = useState<ApplyUpdate>();
  const [error, setError] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  useHost<ApplyUpdate>(setUpdate);
  useEffect(() => setError(undefined), [update?.shown?.branch]);
  if (!update) return null;
  const { file, shown, branch, changes, canApply, hasRival, caution, done, refusal, redone } = update;
  const send = (type: ApplyRequest['type']) => async (): Promise<void> => {
    setBusy(true);
    setError(await post<ApplyRequest>({ type, shown }));
    setBusy(false);
  };
  return (
    <main class="sheet">
      <h1>{t`Apply to ${file}`}</h1>
      {branch && <p class="muted">{branch}</p>}
      <p>
        {' '}
        {changes ? `${changes.summary}.` : t`This branch has nothing to apply.`}
        {changes && !done && ` ${t`Apply writes everything in one transaction, or nothing.`}`}
      </p>
      {caution && <Banner tone="warning">{caution}</Banner>}
      <div class="buttons">
        {canApply && !done && (
          <Button
            label={t`Apply`}
            icon="check"
            primary={!refusal}
            disabled={isBusy || hasRival}
            onClick={send('apply')}
          />
        )}
        <Button label={t`Save as a new file…`} icon="save-as" disabled={isBusy} onClick={send('saveAs')} />
        {refusal && (
          <Button label={t`Redo on today's data`} icon="debug-rerun" primary disabled={isBusy} onClick={send('redo')} />
        )}
        {canApply && hasRival && !done && <Button label={t`Keep both`} disabled={isBusy} onClick={send('keepBoth')} />}
      </div>
      <div role="status">{done && <Banner tone="good">{done}</Banner>}</div>
      {error && <Banner tone="error">{error}</Banner>}
      {refusal && <Banner tone="error">{refusal.summary}</Banner>}
      {refusal?.conflicts.map((conflict, index) => (
        <Versions key={index} {...conflict} />
      ))}
      {redone.map((call, index) => (
        <Redone key={index} {...call} />
      ))}
      {changes && (refusal || redone.length > 0) && <h2>{t`The branch's changes`}</h2>}
      {changes && <ChangedRows changes={changes} onShowAll={send('showAll')} />}
    </main>
  );
}

function Redone({ call, verdict, rows }: RedoneView): JSX.Element {
  return (
    <>
      <h2>
        {call}: {verdict}
      </h2>
      {rows.map((row, index) => (
        <Versions key={index} {...row} />
      ))}
    </>
  );
}

function Versions({ title, columns, versions }: RowVersions): JSX.Element {
  const rows = versions.map(({ label, row }) => ({
    cells: [{ text: row ? label : t`${label} no such row` }, ...(row?.cells ?? [])],
  }));
  return (
    <div class="field changes">
      {' '}
      <div class="table-name">{title}</div>
      {rows.length > 0 && <Grid grid={{ table: title, columns: [t`Version`, ...columns], rows, omitted: 0 }} />}
    </div>
  );
}
