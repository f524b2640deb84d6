import { t } from '../../../base/l10n';
import { NothingRecorded } from '../../../conversation/drivers/program/errors';
import { isNotSetUp, needsAnotherModel } from '../../../conversation/models/model-options';
import type { Agent } from '../../../core/agent';
import { modelLabel, shownModelLabel, withChoice } from '../../../core/model-names';
import type { ChatState } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { ShownBranch } from '../focus';
import { alternativeModels } from './alternatives';

/** What the chat shows of the model: its name, the questions to try and, when it cannot be used, the others. */
export function modelState(
  handle: AgentHandle,
  agent: Agent,
  shown: ShownBranch | undefined,
): Pick<ChatState, 'model' | 'questions' | 'next' | 'isUnscripted' | 'alternatives'> {
  const fileModel = agent.setup.model;
  if (handle.isPlaying) {
    return {
      model: { label: t`played by you`, kind: 'played', replaces: shownModelLabel(fileModel) },
      questions: agent.questions,
    };
  }
  const model = withChoice(fileModel, handle.choice);
  const [label, isScripted] = [shownModelLabel(model), model.provider === 'script'];
  const { obstacle, scripted = [] } = handle.modelStatus(fileModel) ?? {};
  // Denied access or a wrong id shows only once the model has been called.
  const last = shown?.turns.at(-1)?.items.findLast(({ event }) => event.type !== 'notice' && event.type !== 'changes');
  const isProgramsOwn = model.provider === 'program';
  const isOwnEnding =
    last?.setup && (isProgramsOwn ? !last.setup.chosen : modelLabel(last.setup.model) === modelLabel(model));
  const failure = isOwnEnding && last.event.type === 'ending' ? last.event.failure : undefined;
  // Without a key, most SDKs fail before they send anything.
  const { error } = (!shown && handle.program.failure) || {};
  const mayLackKey = isProgramsOwn && error instanceof NothingRecorded && Boolean(error.end?.exit.status);
  const options = obstacle || needsAnotherModel(failure) || mayLackKey ? handle.otherModels(fileModel) : undefined;
  const lead = isNotSetUp(obstacle) ? t`${model.provider} is not set up here.` : obstacle?.message;
  return {
    model: {
      label,
      kind: isScripted ? 'scripted' : 'real',
      replaces: modelLabel(model) === modelLabel(fileModel) ? undefined : shownModelLabel(fileModel),
    },
    questions: isScripted && !agent.program ? scripted : agent.questions,
    // The same script would fail the same way.
    ...(failure === 'unscripted' && { next: undefined, isUnscripted: true }),
    alternatives: options && {
      title: mayLackKey ? t`No account or key? Run it with another model` : undefined,
      lead:
        lead ??
        (mayLackKey
          ? t`Spotter then answers the program's model calls, and its code stays as it is.`
          : t`Another model can take this turn: choose one, then retry.`),
      why: isNotSetUp(obstacle) ? obstacle?.message : undefined,
      options: alternativeModels(options, fileModel, model),
    },
  };
}
