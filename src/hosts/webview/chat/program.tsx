import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { ChatState, ProgramState } from '../protocol';
import { Banner, Button, Icon, IconButton, Link } from '../shared/controls';
import { send } from './send';
import { ModelAlternatives, Suggestions } from './welcome';

/* The parts of the chat that only the user's own program has. */

const showTerminal = (): unknown => send({ type: 'showTerminal' });

function StopButton(): JSX.Element {
  return <Button label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />;
}

/** An empty chat, before a run or after a start that failed. */
export function ProgramWelcome({ state, program }: { state: ChatState; program: ProgramState }): JSX.Element {
  const { command, failure, needsQuestion } = program;
  const run = (how: 'run' | 'debug' | 'again') => () => send({ type: 'runProgram', how });
  return (
    <div class="welcome program">
      {failure ? (
        <>
          <Banner tone="error">
            {failure.text}
            {failure.output && <pre>{failure.output}</pre>}
            <div class="buttons">
              <Button label={t`Run it again`} icon="refresh" onClick={run('again')} />
              {program.hasTerminal && <Link label={t`Show the terminal`} onClick={showTerminal} />}
            </div>
          </Banner>
          {failure.notices.map(({ title, text }) => (
            <Banner key={text} tone="warning">
              <strong>{title}.</strong> {text}
            </Banner>
          ))}
        </>
      ) : (
        <>
          <h1>{state.agent}</h1>
          <pre>{command}</pre>
          {!needsQuestion && (
            <div class="buttons">
              <Button label={t`Run the program`} icon="play" primary onClick={run('run')} />
              <Button label={t`Step through it`} icon="debug-alt" onClick={run('debug')} />
            </div>
          )}
          <p class="muted">
            {needsQuestion
              ? t`Ask a question, and the program starts with it.`
              : t`Or ask a question, and the program starts with it on its standard input.`}{' '}
            {t`Its SQLite file, or the database that the agent file names, is a copy until you apply.`}
          </p>
          {!state.alternatives && <Suggestions key={state.draft.id} state={state} />}
        </>
      )}
      {state.alternatives && <ModelAlternatives alternatives={state.alternatives} />}
    </div>
  );
}

/** Takes the place of a streaming reply, while the program runs code of its own. */
export function ProgramRunning({ program: { phase, takesLine } }: { program: ProgramState }): JSX.Element {
  return (
    <div class="program-status">
      <Banner tone="plain" icon="terminal">
        <strong>{t`The program is running.`}</strong> {phase === 'starting' && t`It has not called a model yet.`}
        {phase === 'replaying' && t`It is taking its recorded steps again, with no model call.`}{' '}
        {takesLine && t`If it waits for input, type it below or in its terminal.`}
        <div class="buttons">
          <StopButton />
          <Link label={t`Show the terminal`} onClick={showTerminal} />
        </div>
      </Banner>
    </div>
  );
}

/** After the last turn: how the program ended, or that it was lost at a stop. */
export function ProgramEnd({ program }: { program: ProgramState }): JSX.Element | null {
  if (program.isLost) {
    return (
      <div class="program-status">
        <Banner tone="warning" icon="debug-disconnect">
          <strong>{t`The program that was held here is no longer running.`}</strong>{' '}
          {t`Its steps are kept. Retry starts it again and brings it back to this step.`}
          <div class="buttons">
            <Button label={t`Retry`} icon="refresh" primary onClick={() => send({ type: 'retry' })} />
            <StopButton />
          </div>
        </Banner>
      </div>
    );
  }
  if (!program.exit) return null;
  return (
    <div class="program-status standing muted">
      <Icon name="terminal" />
      <span class="links">
        <span>{program.exit}</span>
        {program.hasTerminal && <Link label={t`Show the terminal`} onClick={showTerminal} />}
        {!program.needsQuestion && (
          <Link
            label={t`Run the program`}
            title={t`From its start, in a new conversation`}
            onClick={() => send({ type: 'runProgram', how: 'run' })}
          />
        )}
      </span>
    </div>
  );
}

/** The ways to the run's other conversations. */
export function ProgramBanners({ program, branch }: { program: ProgramState; branch?: string }): JSX.Element {
  const { elsewhere, conversations, caller } = program;
  const at = conversations.findIndex((each) => each.branch === branch);
  const step = (by: number, label: string, icon: string): JSX.Element => {
    const other = conversations[at + by];
    return (
      <IconButton
        label={label}
        icon={icon}
        ariaDisabled={!other}
        onClick={() => send({ type: 'showBranch', branch: other?.branch })}
      />
    );
  };
  return (
    <>
      {elsewhere && (
        <Banner tone="held" icon={elsewhere.isHeld ? 'debug-pause' : 'sync'}>
          {elsewhere.isHeld ? t`The program is held on another branch.` : t`The program is running on another branch.`}
          <div class="buttons">
            <Button label={t`Show it`} onClick={() => send({ type: 'showBranch', branch: elsewhere.branch })} />
            <Button label={t`Stop it`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />
          </div>
        </Banner>
      )}
      {conversations.length > 1 && (
        <div class="walk">
          {step(-1, t`Previous conversation`, 'chevron-left')}
          {step(1, t`Next conversation`, 'chevron-right')}
          <span>{t`Conversation ${at + 1} of ${conversations.length} in this run`}</span>
          {caller && (
            <Link
              label={t`Back to ${caller.name}`}
              title={t`The call that this conversation ran in`}
              onClick={() => send({ type: 'showBranch', branch: caller.branch, key: caller.key })}
            />
          )}
        </div>
      )}
    </>
  );
}
