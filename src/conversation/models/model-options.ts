import { t } from '../../base/l10n';
import { formatBytes } from '../../base/text';
import { modelLabel, withChoice } from '../../core/model-names';
import type { FailureKind, ModelChoice, ModelFailure, ModelSettings } from '../../core/ports/model';
import type { Queries } from '../queries';

export interface ModelOption {
  choice: ModelChoice;
  label: string;
  /** Absent when the model can be used now. */
  obstacle?: ModelFailure;
  /** A server on this computer has just listed it. Choosing it accepts the server's address. */
  isRunning?: true;
}

export async function optionFor(
  choice: ModelChoice,
  fileModel: ModelSettings,
  queries: Pick<Queries, 'obstacleTo'>,
): Promise<ModelOption> {
  const model = withChoice(fileModel, choice);
  return { choice, label: modelLabel(model), obstacle: await queries.obstacleTo(model) };
}

/** A model that needs only the user's consent to a download counts as usable. */
export function isUsable({ obstacle }: ModelOption): boolean {
  return !obstacle || obstacle.kind === 'needs_download';
}

/** What to offer a user who has no model: those that are ready, then one to download, and last the script. */
export function offersAmong(options: ModelOption[]): ModelOption[] {
  const ready = options.filter(({ obstacle }) => !obstacle);
  const hasEmbedded = ready.some(({ choice }) => choice.provider === 'local');
  const download = hasEmbedded ? [] : options.filter(({ obstacle }) => obstacle?.download).slice(0, 1);
  const isScript = ({ choice }: ModelOption): boolean => choice.provider === 'script';
  return [...ready.filter((option) => !isScript(option)), ...download, ...ready.filter(isScript)];
}

/** Whether the user only lacks an account or a runtime for this model, which is not an error. */
export function isNotSetUp(obstacle: ModelFailure | undefined): boolean {
  return obstacle?.kind === 'no_credentials' || obstacle?.kind === 'no_runtime';
}

const unusable: FailureKind[] = [
  ...(['no_credentials', 'expired_login', 'bad_credentials', 'access_denied', 'no_region'] as const),
  ...(['wrong_model', 'needs_download', 'no_runtime', 'unreachable', 'unaccepted_endpoint', 'unscripted'] as const),
];

/** Whether a failure is about the model itself, rather than about one request. */
export function needsAnotherModel(failure: FailureKind | undefined): boolean {
  return failure !== undefined && unusable.includes(failure);
}

export function optionDetail({ choice, obstacle, isRunning }: ModelOption): string {
  if (isRunning) return t`Running on this computer, at ${choice.baseUrl ?? ''}`;
  if (obstacle?.download) return t`Runs on this computer, after a download of ${formatBytes(obstacle.download.bytes)}`;
  const details = {
    bedrock: t`Uses your AWS credentials`,
    anthropic: choice.baseUrl ? t`Sends to ${choice.baseUrl}` : t`Uses your Anthropic key`,
    openai: choice.baseUrl ? t`Sends to ${choice.baseUrl}` : t`Sends to an OpenAI-compatible endpoint`,
    vscode: t`One of the editor's own models`,
    local: t`Runs on this computer`,
    script: t`No model: replies from a file`,
    program: t`Passes each call on to the service that the program meant`,
  };
  return obstacle?.message ?? details[choice.provider];
}
