import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type ModelOption, offersAmong, optionDetail } from '../../../conversation/model-options';
import { modelLabel, shownModelLabel, withChoice } from '../../../core/model-names';
import type { ModelChoice, ModelSettings } from '../../../core/ports/model';
import type { ModelOffer } from '../../webview/protocol';
import { ModelServices } from './model-services';

const icons: Record<ModelChoice['provider'], string> = {
  bedrock: 'cloud',
  anthropic: 'cloud',
  openai: 'server',
  vscode: 'sparkle',
  local: 'vm',
  script: 'note',
};

export function playOffer(): ModelOffer {
  return {
    label: t`Play the model`,
    detail: t`You write each reply, and the tools really run`,
    icon: 'person',
    choice: 'play',
  };
}

/** What is there for someone whose model cannot be used. The one that they chose last, for any agent, comes first. */
export function offersFor(options: ModelOption[], fileModel: ModelSettings, inUse: ModelSettings): ModelOffer[] {
  const isLast = ({ choice }: ModelOption): boolean => sameJson(choice, ModelServices.current.choices[0]);
  const offers = offersAmong(options)
    .filter(
      ({ label, obstacle }, at, all) =>
        (obstacle || label !== modelLabel(inUse)) && at === all.findIndex((other) => other.label === label),
    )
    .sort((a, b) => Number(isLast(b)) - Number(isLast(a)))
    .map(
      (option): ModelOffer => ({
        label: shownModelLabel(withChoice(fileModel, option.choice)),
        detail: isLast(option) ? t`Your last choice. ${optionDetail(option)}` : optionDetail(option),
        icon: icons[option.choice.provider],
        choice: option.choice,
      }),
    );
  return [...offers, playOffer()];
}
