import type { JSX } from 'preact';
import { counted, t } from '../../../../base/l10n';
import { toneIcons } from '../../../../views/tone';
import type { ChatCall, ChatRequest } from '../../protocol';
import { Banner, Button, Icon, Link } from '../../shared/controls';
import { ChangedRows } from '../../shared/grid';
import { Field, ResultImages, ResultOrigin, ResultOutput, TextField } from '../../shared/result';
import { useRemembered } from '../../shared/use-remembered';
import { send } from '../send';
import { type EditRequest, type Trace, useEditRequest } from '../use-chat';
import { BranchSwitch, InlineEditor } from './parts';
import { type Editing, StopControls } from './stop-controls';
import { TracedValue } from './traced-value';

/** Longer arguments get a line of their own in a narrow chat. */
const shortSummary = 18;

interface Props {
  call: ChatCall;
  isRunning: boolean;
  editRequest?: EditRequest;
  trace?: Trace;
}

export function CallCard({ call, isRunning, editRequest, trace }: Props): JSX.Element {
  const [isExpanded = false, setExpanded] = useRemembered<boolean>(`expanded ${call.key}`);
  // An editor belongs to one stop, which another view may answer meanwhile.
  const [editing, setEditing] = useRemembered<Editing>(`editing ${call.stop?.id ?? call.step}`);
  useEditRequest(editRequest, () =>
    setEditing(call.stop?.answers.includes('setResult') === false ? 'input' : 'result'),
  );
  const { state, result, step, isWaiting } = call;
  const stop = isRunning ? undefined : call.stop;
  const isBusy = isRunning && !step && (call.stop !== undefined || isWaiting);
  const showAll = (): unknown => send({ type: 'showAllChanges', key: call.key });
  const toggle = (): void => {
    setExpanded(!isExpanded);
    void send({ type: 'select', key: call.key });
  };
  return (
    <div class={`card ${stop ? 'held' : ''}`}>
      <div class="card-head">
        <button type="button" class="card-toggle" aria-expanded={isExpanded} onClick={toggle}>
          <Icon name={isExpanded ? 'chevron-down' : 'chevron-right'} />
          <span class="tool-name">{call.name}</span>
          <span class={call.summary.length > shortSummary ? 'summary long' : 'summary'}>{call.summary}</span>
          {call.edits.map((edit) => (
            <span key={edit} class="badge">
              {edit}
            </span>
          ))}
          {call.notRewound && <span class="badge">{t`not rewound`}</span>}
          {call.repeated && <span class="badge">{call.repeated}</span>}
          {call.stale && <span class="badge">{t`tool changed`}</span>}
          {result?.images && <span class="badge">{counted(result.images.length, 'image')}</span>}
          {result?.cut && <span class="badge">{t`cut`}</span>}
          {call.set && <span class="badge">{call.set}</span>}
          {step && result?.changes && <span class="badge">{result.changes.summary}</span>}
          <span class={`state ${state.tone}`}>
            <Icon
              name={isBusy ? 'loading' : isWaiting ? 'watch' : call.isImported ? 'inbox' : toneIcons[state.tone]}
              spin={isBusy}
            />
            {isBusy ? t`running` : state.text}
          </span>
        </button>
        <BranchSwitch variants={call.variants} />
      </div>
      {call.subAgents?.map(({ branch, question }) => (
        <div key={branch} class="sub-agent">
          <Icon name="type-hierarchy-sub" />
          <Link label={t`Sub-agent: ${question}`} onClick={() => send({ type: 'showBranch', branch })} />
        </div>
      ))}
      {trace && <TracedValue call={call} trace={trace} />}
      {(isExpanded || stop) && (
        <div class="card-body">
          {stop && call.change && (
            <Banner tone="warning" icon="history">
              {call.change}
            </Banner>
          )}
          {(isExpanded || (stop && !result)) && <Arguments call={call} />}
          {call.noChange && (
            <Banner tone="plain" icon="info">
              {call.noChange}
            </Banner>
          )}
          {call.notes.map((note) => (
            <Banner key={note} tone="plain" icon="info">
              {note}
            </Banner>
          ))}
          {result && isExpanded && <ResultOutput result={result} onShowAll={showAll} />}
          {result && isExpanded && <ResultOrigin result={result} />}
          {!isExpanded && <Preview call={call} onShowAll={showAll} />}
          {!isExpanded && <TextField label={t`Sets for later calls`} text={result?.set} />}
          {stop && call.caution && <Banner tone="warning">{call.caution}</Banner>}
          {stop && <StopControls key={stop.id} call={call} stop={stop} editing={editing} onEdit={setEditing} />}
          {step && !isRunning && !call.isHistory && (
            <RerunControls call={call} step={step} isEditing={editing === 'rerun'} onEdit={setEditing} />
          )}
        </div>
      )}
    </div>
  );
}

function Arguments({ call }: { call: ChatCall }): JSX.Element {
  return (
    <>
      <TextField label={call.proposed ? t`Arguments, as you changed them` : t`Arguments`} text={call.input} />
      {call.proposed && <TextField label={t`Proposed by the model`} text={call.proposed} />}
    </>
  );
}

/** What the user decides on: the rows at an approval, and otherwise the result. */
function Preview({ call: { result, stop }, onShowAll }: { call: ChatCall; onShowAll(): unknown }): JSX.Element | null {
  if (!result) return null;
  if (stop?.at === 'approval' && result.changes) {
    return (
      <Field label={t`If you approve: ${result.changes.summary}`}>
        <ChangedRows changes={result.changes} onShowAll={onShowAll} />
      </Field>
    );
  }
  return (
    <>
      <TextField label={t`Result, as the model would get it`} text={result.text} />
      <ResultImages result={result} />
    </>
  );
}

interface RerunProps {
  call: ChatCall;
  step: string;
  isEditing: boolean;
  onEdit(editing: Editing | undefined): void;
}

function RerunControls({ call, step, isEditing, onEdit }: RerunProps): JSX.Element {
  if (isEditing) {
    const requestFor = (json: string): ChatRequest => ({ type: 'rerun', step, json });
    return (
      <InlineEditor
        id={step}
        label={t`Arguments`}
        initial={call.input}
        action={t`Rerun`}
        code
        requestFor={requestFor}
        onClose={() => onEdit(undefined)}
      />
    );
  }
  return (
    <div class="buttons">
      <Button
        label={t`Rerun from here`}
        icon="debug-rerun"
        title={t`On a new branch, with the data as it was before this call`}
        onClick={() => send({ type: 'rerun', step })}
      />
      <Button label={t`Edit and rerun`} icon="edit" onClick={() => onEdit('rerun')} />
    </div>
  );
}
