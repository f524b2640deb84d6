import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import type { ApplyRequest, ApplyUpdate, ConflictView } from '../protocol';
import { Banner, Button } from '../shared/controls';
import { ChangedRows, Grid } from '../shared/grid';
import { post, useHost } from '../shared/host';

export function ApplyPage(): JSX.Element | null {
  const [update, setUpdate] = useState<ApplyUpdate>();
  const [error, setError] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  useHost<ApplyUpdate>(setUpdate);
  if (!update) return null;
  const { file, changes, canApply, caution, done, refusal } = update;
  const send = (type: ApplyRequest['type']) => async (): Promise<void> => {
    setBusy(true);
    setError(await post<ApplyRequest>({ type }));
    setBusy(false);
  };
  return (
    <main class="sheet">
      <h1>{t`Apply to ${file}`}</h1>
      <p>
        {changes ? `${changes.summary}.` : t`This branch has nothing to apply.`}
        {changes && !done && ` ${t`Apply writes everything in one transaction, or nothing.`}`}
      </p>
      {caution && <Banner tone="warning">{caution}</Banner>}
      <div class="buttons">
        {canApply && !done && (
          <Button label={t`Apply`} icon="check" primary disabled={isBusy} onClick={send('apply')} />
        )}
        <Button label={t`Save as a new file…`} icon="save-as" disabled={isBusy} onClick={send('saveAs')} />
      </div>
      <div role="status">{done && <Banner tone="good">{done}</Banner>}</div>
      {error && <Banner tone="error">{error}</Banner>}
      {refusal && <Banner tone="error">{refusal.summary}</Banner>}
      {refusal?.conflicts.map((conflict, index) => (
        <Conflict key={index} conflict={conflict} />
      ))}
      {refusal && <h2>{t`The branch's changes`}</h2>}
      {changes && <ChangedRows changes={changes} />}
    </main>
  );
}

function Conflict({ conflict: { title, columns, versions } }: { conflict: ConflictView }): JSX.Element {
  const rows = versions.map(({ label, row }) => ({
    cells: [{ text: row ? label : t`${label} no such row` }, ...(row?.cells ?? [])],
  }));
  return (
    <div class="field">
      <div class="table-name">{title}</div>
      {rows.length > 0 && <Grid grid={{ table: title, columns: [t`Version`, ...columns], rows, omitted: 0 }} />}
    </div>
  );
}
