import type { JSX } from 'preact';
import { t } from '../../../../base/l10n';
import type { ChatNote, ChatState } from '../../protocol';
import { Banner, Button, Link } from '../../shared/controls';
import { ChangedRows } from '../../shared/grid';
import { useRemembered } from '../../shared/use-remembered';
import { send } from '../send';
import { type EditRequest, useEditRequest } from '../use-chat';
import { BranchSwitch, Markdown } from './parts';
import { PlayForm } from './play-form';
import { StepButtons } from './stop-controls';

interface Props {
  note: ChatNote;
  isRunning: boolean;
  /** The user writes every reply, so the form opens by itself and there is no model to step to. */
  userPlaysModel: boolean;
  next: ChatState['next'];
  editRequest?: EditRequest;
}

export function Note({ note, isRunning, userPlaysModel, next, editRequest }: Props): JSX.Element | null {
  const { key, stop, setting } = note;
  const [isPlaying = userPlaysModel && stop !== undefined, setPlaying] = useRemembered<boolean>(`playing ${key}`);
  const play = (): void => setPlaying(true);
  useEditRequest(editRequest, play);
  if (stop && isRunning) return null;
  return (
    <>
      {note.partial && (
        <div class="muted">
          <Markdown text={note.partial} />
        </div>
      )}
      <Banner tone={note.tone} icon={note.isSummary ? 'fold' : note.changes && 'database'}>
        <strong>{note.title}.</strong> {note.text} <BranchSwitch variants={note.variants} />
        {note.changes && <ChangedRows changes={note.changes} onShowAll={() => send({ type: 'showAllChanges', key })} />}
        {stop && isPlaying && <PlayForm stop={stop.id} tools={note.tools ?? []} onClose={() => setPlaying(false)} />}
        {stop && !isPlaying && (
          <>
            <div class="buttons">
              {userPlaysModel ? (
                <Button label={t`Write the reply`} icon="person" primary onClick={play} />
              ) : (
                <StepButtons stop={stop} />
              )}
            </div>
            <div class="links">
              {!userPlaysModel && (
                <Link label={t`Write the reply`} title={t`Answer or call a tool in the model's place`} onClick={play} />
              )}
              <Link label={t`Open the request`} onClick={() => send({ type: 'openRequest', key })} />
            </div>
          </>
        )}
        {next && (
          <div class="buttons">
            {setting && (
              <Button
                label={t`Edit ${setting.join('.')}`}
                icon="go-to-file"
                onClick={() => send({ type: 'openAgentFile', setting })}
              />
            )}
            <Button
              label={next === 'retry' ? t`Retry` : t`Continue`}
              icon={next === 'retry' ? 'refresh' : 'debug-continue'}
              onClick={() => send({ type: 'retry' })}
            />
          </div>
        )}
      </Banner>
    </>
  );
}
