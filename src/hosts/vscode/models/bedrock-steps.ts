import * as vscode from 'vscode';
import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { defaultBedrockModel } from '../../../core/model-names';
import type { ModelChoice, ModelSettings } from '../../../core/ports/model';
import type { AgentHandle } from '../agents/agent-handle';
import { pickOrType, rowsOf } from '../ui/pick-or-type';

const noProfile = t`Default credentials`;
const commonRegions = [
  ...['us-east-1', 'us-east-2', 'us-west-2', 'eu-central-1', 'eu-west-1', 'eu-west-3'],
  ...['ap-northeast-1', 'ap-south-1', 'ap-southeast-2', 'ca-central-1', 'sa-east-1'],
];

/** Asks for a profile, a region and a model. What is in use comes first in each list. */
export async function askBedrockModel(
  agent: AgentHandle,
  fileModel: ModelSettings,
  inUse: ModelSettings,
): Promise<ModelChoice | undefined> {
  const known = [inUse, fileModel].filter(({ provider }) => provider === 'bedrock');
  // A choice with no profile keeps the file's, so the default credentials cannot be offered in place of it.
  const named = [inUse.profile, fileModel.profile ?? noProfile];
  const profiles = await agent.opened.listProfiles().catch((error: unknown) => {
    void vscode.window.showWarningMessage(withoutLinks(messageOf(error)));
    return [];
  });
  const profile = await pickOrType({
    title: t`Bedrock (1/3): profile`,
    placeholder: t`Choose an AWS profile, or type its name`,
    suggestions: rowsOf([...named, ...profiles]),
  });
  if (!profile) return undefined;
  const region = await pickOrType({
    title: t`Bedrock (2/3): region`,
    placeholder: t`Choose a region, or type another`,
    suggestions: rowsOf([...known.map((model) => model.region), ...commonRegions]),
  });
  if (!region) return undefined;
  const ids = [...known.map((model) => model.id), defaultBedrockModel].map((id) => id && reachableFrom(region, id));
  const id = await pickOrType({
    title: t`Bedrock (3/3): model`,
    placeholder: t`Choose a model, or type a model id, an inference profile or an ARN`,
    suggestions: rowsOf(ids),
  });
  return id ? { provider: 'bedrock', id, region, ...(profile !== noProfile && { profile }) } : undefined;
}

/** An inference profile of one geography cannot be called from another. */
function reachableFrom(region: string, id: string): string {
  const geography = /^(us-gov|us|eu)-/.exec(region)?.[1] ?? 'global';
  return id.replace(/^(us|eu)\./, `${geography}.`);
}
