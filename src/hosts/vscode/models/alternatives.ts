import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type ModelOption, offersAmong, optionDetail } from '../../../conversation/models/model-options';
import { modelLabel, shownModelLabel, withChoice } from '../../../core/model-names';
import type { ModelChoice, ModelSettings } from '../../../core/ports/model';
import type { ModelAlternative } from '../../webview/protocol';
import { ModelServices } from './model-services';

const icons: Record<ModelChoice['provider'], string> = {
  bedrock: 'cloud',
  anthropic: 'cloud',
  openai: 'server',
  vscode: 'sparkle',
  local: 'vm',
  script: 'note',
  program: 'terminal',
};

export function playAlternative(): ModelAlternative {
  return {
    label: t`Play the model`,
    detail: t`You write each reply, and the tools really run`,
    icon: 'person',
    choice: 'play',
  };
}

/** The models to offer when the one in use cannot answer. The user's last choice, for any agent, comes first. */
export function alternativeModels(
  options: ModelOption[],
  fileModel: ModelSettings,
  inUse: ModelSettings,
): ModelAlternative[] {
  const isLast = ({ choice }: ModelOption): boolean => sameJson(choice, ModelServices.current.choices[0]);
  const alternatives = offersAmong(options)
    .filter(
      ({ label, obstacle }, at, all) =>
        (obstacle || label !== modelLabel(inUse)) && at === all.findIndex((other) => other.label === label),
    )
    .sort((a, b) => Number(isLast(b)) - Number(isLast(a)))
    .map(
      (option): ModelAlternative => ({
        label: shownModelLabel(withChoice(fileModel, option.choice)),
        detail: isLast(option) ? t`Your last choice. ${optionDetail(option)}` : optionDetail(option),
        icon: icons[option.choice.provider],
        choice: option.choice,
      }),
    );
  const own = { choice: { provider: 'program' }, label: shownModelLabel(fileModel) } as const;
  const isReplaced = fileModel.provider === 'program' && inUse.provider !== 'program';
  return [
    ...(isReplaced ? [{ ...own, detail: optionDetail(own), icon: icons.program }] : []),
    ...alternatives,
    playAlternative(),
  ];
}
