import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../../base/l10n';
import { Banner, Button } from '../shared/controls';
import { ChangedRows, Grid } from '../shared/grid';
import { EmptyPage, PageLayout, Section } from '../shared/page-layout';
import { usePage } from '../shared/use-page';
import type { ApplyRequest, ApplyView, RowVersions } from './protocol';

export function ApplyPage(): JSX.Element {
  const page = usePage<ApplyView, ApplyRequest>();
  const [isBusy, setBusy] = useState(false);
  const { view } = page;
  if (!view) return <EmptyPage {...page} />;
  const { file, shown, branch, changes, canApply, isOtherBranchApplied, done, refusal, redone } = view;
  const send = (type: ApplyRequest['type']) => async (): Promise<void> => {
    setBusy(true);
    await page.send({ type, shown });
    setBusy(false);
  };
  // Apply keeps its place, so that a second click on it lands on no other button.
  const actions = (
    <>
      <Button
        label={t`Apply`}
        icon="check"
        primary={!refusal}
        ariaDisabled={isBusy || !canApply || isOtherBranchApplied}
        onClick={send('apply')}
      />
      <Button
        label={view.isOnServer ? t`Save as a SQL script…` : t`Save as a new file…`}
        icon="save-as"
        ariaDisabled={isBusy}
        onClick={send('saveAs')}
      />
      {refusal && refusal.remedy !== 'byHand' && view.canRedo && (
        <Button
          label={t`Redo on today's data`}
          icon="debug-rerun"
          primary
          ariaDisabled={isBusy}
          onClick={send('redo')}
        />
      )}
      {canApply && refusal?.remedy === 'rowsOnly' && (
        <Button label={t`Apply the rows only`} ariaDisabled={isBusy} onClick={send('rowsOnly')} />
      )}
      {canApply && isOtherBranchApplied && (
        <Button label={t`Keep both`} ariaDisabled={isBusy} onClick={send('keepBoth')} />
      )}
    </>
  );
  return (
    <PageLayout
      heading={t`Apply to ${file}`}
      about={branch && <p class="muted">{branch}</p>}
      refusal={page.refusal}
      verdict={<Verdict {...view} />}
      actions={shown && actions}
    >
      {refusal && refusal.conflicts.length > 0 && (
        <Section title={t`Conflicts`}>
          {refusal.conflicts.map((conflict, index) => (
            <Versions key={index} {...conflict} />
          ))}
        </Section>
      )}
      {redone.map(({ call, verdict, rows }, index) => (
        <Section key={index} title={`${call}: ${verdict}`}>
          {rows.map((row, at) => (
            <Versions key={at} {...row} />
          ))}
        </Section>
      ))}
      {changes && (
        <Section title={done ? t`What was written` : t`The branch's changes`}>
          <ChangedRows changes={changes} onShowAll={send('showAll')} />
        </Section>
      )}
    </PageLayout>
  );
}

function Verdict({ changes, caution, done, refusal }: ApplyView): JSX.Element {
  if (done) return <Banner tone="good">{done}</Banner>;
  if (refusal) return <Banner tone="error">{refusal.summary}</Banner>;
  if (!changes) return <Banner tone="plain" icon="info">{t`This branch has nothing to apply.`}</Banner>;
  return (
    <Banner tone={caution ? 'warning' : 'held'} icon={caution ? undefined : 'database'}>
      <strong>{changes.summary}.</strong> {caution ?? t`Apply writes everything in one transaction, or nothing.`}
    </Banner>
  );
}

function Versions({ title, columns, versions }: RowVersions): JSX.Element {
  const rows = versions.map(({ label, row }) => ({
    cells: [{ text: row ? label : t`${label} no such row` }, ...(row?.cells ?? [])],
  }));
  return (
    <div class="field changes">
      <div class="table-name">{title}</div>
      {rows.length > 0 && <Grid grid={{ table: title, columns: [t`Version`, ...columns], rows, omitted: 0 }} />}
    </div>
  );
}
