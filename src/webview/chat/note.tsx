import type { JSX } from 'preact';
import { t } from '../../core/l10n';
import type { ChatNote, ChatState } from '../protocol';
import { Banner, Button } from '../shared/controls';
import { useRemembered } from '../shared/use-remembered';
import { BranchSwitch, Markdown } from './parts';
import { PlayForm } from './play-form';
import { send } from './send';
import { StepButtons } from './stop-controls';
import { type EditRequest, useEditRequest } from './use-chat';

interface Props {
  note: ChatNote;
  isRunning: boolean;
  /** The user writes every reply, so the form opens by itself and there is no model to step to. */
  isPlayed: boolean;
  next: ChatState['next'];
  editRequest?: EditRequest;
}

export function Note({ note, isRunning, isPlayed, next, editRequest }: Props): JSX.Element | null {
  const { key, stop, setting } = note;
  const [isPlaying = isPlayed && stop !== undefined, setPlaying] = useRemembered<boolean>(`playing ${key}`);
  useEditRequest(editRequest, () => setPlaying(true));
  if (stop && isRunning) return null;
  return (
    <>
      {note.partial && <Markdown text={note.partial} />}
      <Banner tone={note.tone} icon={note.isSummary ? 'fold' : undefined}>
        <strong>{note.title}.</strong> {note.text} <BranchSwitch variants={note.variants} />
        {stop && isPlaying && <PlayForm stop={stop.id} tools={note.tools ?? []} onClose={() => setPlaying(false)} />}
        {(stop || next) && !isPlaying && (
          <div class="buttons">
            {stop && !isPlayed && <StepButtons stop={stop} />}
            {stop && (
              <Button
                label={t`Write the reply`}
                icon="person"
                title={t`Answer or call a tool in the model's place`}
                onClick={() => setPlaying(true)}
              />
            )}
            {stop && (
              <Button label={t`Open the request`} icon="json" onClick={() => send({ type: 'openRequest', key })} />
            )}
            {setting && (
              <Button
                label={t`Edit ${setting.join('.')}`}
                icon="go-to-file"
                onClick={() => send({ type: 'openAgentFile', setting })}
              />
            )}
            {next && (
              <Button
                label={next === 'retry' ? t`Retry` : t`Continue`}
                icon={next === 'retry' ? 'refresh' : 'debug-continue'}
                onClick={() => send({ type: 'retry' })}
              />
            )}
          </div>
        )}
      </Banner>
    </>
  );
}
