import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { counted, t } from '../../../base/l10n';
import { Banner, Button } from '../shared/controls';
import { Busy, EmptyPage, PageLayout, Section, useFirstField } from '../shared/page-layout';
import { usePage } from '../shared/use-page';
import { useRemembered } from '../shared/use-remembered';
import type { DraftView, SaveCaseRequest, SaveCaseView } from './protocol';

type Send = (request: SaveCaseRequest) => unknown;

export function SaveCasePage(): JSX.Element {
  const { view, refusal, send, ...page } = usePage<SaveCaseView, SaveCaseRequest>();
  if (!view) return <EmptyPage {...page} />;
  const { file, draft, isSaving, saved } = view;
  const progress = isSaving ? t`Saving the case…` : draft ? undefined : t`Working out what to save…`;
  return (
    <PageLayout
      heading={t`Save as test`}
      about={<p class="muted">{saved ? t`“${saved.name}”, in ${file}` : t`Adds a case to ${file}.`}</p>}
      form={draft && !saved && <Form draft={draft} isSaving={isSaving} send={send} />}
      refusal={refusal}
      verdict={saved ? <Banner tone={saved.tone}>{saved.text}</Banner> : progress && <Busy>{progress}</Busy>}
      result={saved?.diff && <pre>{saved.diff}</pre>}
      actions={saved && <Saved send={send} />}
    >
      {draft && <Contents draft={draft} />}
    </PageLayout>
  );
}

function Form({ draft, isSaving, send }: { draft: DraftView; isSaving: boolean; send: Send }): JSX.Element {
  const [typed, setTyped] = useRemembered<string>('name');
  const form = useFirstField<HTMLDivElement>();
  const name = typed ?? draft.name;
  // Sends the name after a reload too, when only the page knows what was typed.
  useEffect(() => void (name === draft.name || send({ type: 'rename', name })), [name, draft.name]);
  const canSave = !isSaving && !draft.nameProblem;
  const save = (): unknown => canSave && send({ type: 'save', name });
  return (
    <>
      <div class="field" ref={form}>
        <label for="case-name">{t`Name`}</label>
        <input
          id="case-name"
          value={name}
          readOnly={isSaving}
          aria-invalid={draft.nameProblem !== undefined}
          aria-describedby="name-problem"
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !event.isComposing && save()}
        />
        <div id="name-problem" class="input-problem" aria-live="polite">
          {draft.nameProblem}
        </div>
      </div>
      {draft.caution && <Banner tone="warning">{draft.caution}</Banner>}
      {!draft.model && (
        <Banner tone="warning">
          {t`No recording can be saved. Record the case afterwards, or run it live.`}
          <Notes items={draft.uncarried} />
        </Banner>
      )}
      <div class="buttons">
        <Button
          label={draft.willRun ? t`Save and Run` : t`Save`}
          icon="save"
          primary
          ariaDisabled={!canSave}
          onClick={save}
        />
        <Button label={t`Cancel`} disabled={isSaving} onClick={() => send({ type: 'cancel' })} />
      </div>
    </>
  );
}

function Saved({ send }: { send: Send }): JSX.Element {
  const buttons = useFirstField<HTMLDivElement>();
  return (
    <div class="buttons" ref={buttons}>
      <Button label={t`Show in Testing`} icon="beaker" primary onClick={() => send({ type: 'showTests' })} />
      <Button label={t`Open the Cases File`} icon="go-to-file" onClick={() => send({ type: 'openFile' })} />
    </div>
  );
}

/** The files that are written come before the case, which can be long. */
function Contents({ draft: { data, model, notes, yaml } }: { draft: DraftView }): JSX.Element {
  return (
    <>
      <Section title={t`Saved with it`}>
        <dl class="saved-files">
          <dt>{t`Starting data`}</dt>
          <dd>{data ? <Data data={data} /> : t`This agent has no database, so no data is saved.`}</dd>
          {model && (
            <>
              <dt>{t`Recording`}</dt>
              <dd>
                {model}
                <p class="muted">{t`Its replies and the tools' results, so that the case runs with no model and no key.`}</p>
              </dd>
            </>
          )}
        </dl>
      </Section>
      <Section title={t`The case`}>
        <Notes items={notes} />
        <Yaml text={yaml} />
      </Section>
    </>
  );
}

/** A line that wraps goes on under its own indentation. */
function Yaml({ text }: { text: string }): JSX.Element {
  return (
    <pre class="case-yaml">
      {text
        .trimEnd()
        .split('\n')
        .map((line, at) => (
          <span key={at} style={{ '--hang': `${line.search(/\S|$/) + 4}ch` }}>{`${line}\n`}</span>
        ))}
    </pre>
  );
}

function Notes({ items }: { items: string[] }): JSX.Element {
  return (
    <ul class="notes">
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}

function Data({ data: { file, size, isShared, tables } }: { data: NonNullable<DraftView['data']> }): JSX.Element {
  return (
    <>
      <p>
        {file} ({size})
      </p>
      <ul class="table-sizes">
        {tables.map(({ name, rows }) => (
          <li key={name}>
            <span class="tool-name">{name}</span>{' '}
            <span class="muted">{rows === null ? t`not counted` : counted(rows, 'row')}</span>
          </li>
        ))}
      </ul>
      <p class="muted">
        {isShared
          ? t`Another case has saved the same data, so they share the file.`
          : t`What the agent can reach, as it was before the first question.`}
      </p>
      <p>
        <strong>{t`If you commit that file, whoever has the repository can read every row.`}</strong>
      </p>
    </>
  );
}
