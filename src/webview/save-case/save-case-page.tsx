import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatNumber, t } from '../../core/l10n';
import { Banner, Button, Icon } from '../shared/controls';
import { post, useHost } from '../shared/host';
import type { DraftView, SaveCaseRequest, SaveCaseUpdate } from './protocol';

export function SaveCasePage(): JSX.Element | null {
  const [update, setUpdate] = useState<SaveCaseUpdate>();
  const [typed, setTyped] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  useHost<SaveCaseUpdate>(setUpdate);
  if (!update) return null;
  const { file, draft, error = refusal, isSaving, done } = update;
  const name = typed ?? draft?.name ?? '';
  const send = async (request: SaveCaseRequest): Promise<void> => setRefusal(await post<SaveCaseRequest>(request));
  const canSave = !isSaving && !done && !draft?.nameProblem;
  const save = (): unknown => canSave && send({ type: 'save', name });
  return (
    <main class="sheet save-case">
      <h1>{t`Save as test`}</h1>
      {draft && (
        <div class="field">
          <label for="case-name">{t`Name`}</label>
          <input
            id="case-name"
            value={name}
            readOnly={isSaving || done !== undefined}
            aria-invalid={draft.nameProblem !== undefined}
            aria-describedby="name-problem"
            onInput={({ currentTarget: { value } }) => {
              setTyped(value);
              void send({ type: 'rename', name: value });
            }}
            onKeyDown={(event) => event.key === 'Enter' && !event.isComposing && save()}
          />
          <div id="name-problem" aria-live="polite">
            {draft.nameProblem}
          </div>
        </div>
      )}
      {draft?.caution && <Banner tone="warning">{draft.caution}</Banner>}
      {draft && (
        <div class="buttons">
          {done ? (
            <>
              <Button label={t`Show in Testing`} icon="beaker" primary onClick={() => send({ type: 'showTests' })} />
              <Button label={t`Open the Cases File`} icon="go-to-file" onClick={() => send({ type: 'openFile' })} />
            </>
          ) : (
            <>
              <Button
                label={draft.model ? t`Save and Run` : t`Save`}
                icon="save"
                primary
                disabled={!canSave}
                onClick={save}
              />
              <Button label={t`Cancel`} disabled={isSaving} onClick={() => send({ type: 'cancel' })} />
            </>
          )}
        </div>
      )}
      <div role="status">
        {(isSaving || (!draft && !error)) && (
          <p class="muted busy">
            <Icon name="loading" spin />
            {isSaving ? t`Saving the case…` : t`Working out what to save…`}
          </p>
        )}
        {done && <Banner tone={done.tone}>{done.text}</Banner>}
      </div>
      {done?.diff && <pre>{done.diff}</pre>}
      {error && <Banner tone="error">{error}</Banner>}
      {draft && <Contents draft={draft} file={file} />}
    </main>
  );
}

function Contents({ draft, file }: { draft: DraftView; file: string }): JSX.Element {
  const { data, model, uncarried, notes, yaml } = draft;
  return (
    <>
      <h2>{t`Starting data`}</h2>
      {data ? <Data data={data} /> : <p>{t`This agent has no database, so no data is saved.`}</p>}
      <h2>{t`The case, for ${file}`}</h2>
      <pre class="case-yaml">{yaml.trimEnd()}</pre>
      {notes.length > 0 && <List items={notes} />}
      <h2>{t`Recording`}</h2>
      {model ? (
        <p>{t`The replies (${model}) and the tools' results are saved too, so the case runs with no model and no key.`}</p>
      ) : (
        <Banner tone="warning">
          {t`No recording can be saved. Record the case afterwards, or run it live.`}
          <List items={uncarried} />
        </Banner>
      )}
    </>
  );
}

function List({ items }: { items: string[] }): JSX.Element {
  return (
    <ul>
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
        {isShared
          ? t`Another case has saved the same data, so they share ${file} (${size}).`
          : t`The data that the agent can reach, as it was before the first question, is copied to ${file} (${size}).`}{' '}
        <strong>{t`If you commit that file, whoever has the repository can read every row.`}</strong>
      </p>
      <table>
        <thead>
          <tr>
            <th scope="col">{t`Table`}</th>
            <th scope="col">{t`Rows`}</th>
          </tr>
        </thead>
        <tbody>
          {tables.map(({ name, rows }) => (
            <tr key={name}>
              <td>{name}</td>
              <td>{rows === null ? t`not counted` : formatNumber(rows)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
