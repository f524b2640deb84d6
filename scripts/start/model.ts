import { messageOf } from '../../src/base/errors';
import { formatBytes } from '../../src/base/text';
import { optionFor } from '../../src/conversation/models/model-options';
import type { OpenAgent } from '../../src/conversation/open-agent';
import { modelLabel } from '../../src/core/model-names';
import type { ModelChoice } from '../../src/core/ports/model';
import { askLine, canAsk, report } from '../../src/hosts/cli/terminal';
import { DownloadCancelled } from '../../src/providers/local/models';
import { questionsOf, repliesFor } from '../../src/providers/script/script';
import { defaultModel, obtainDefaultModel } from '../models/default-model';

function scripted(): ModelChoice {
  report(
    'No model could be had, so what follows is SCRIPTED: the replies come from a file. The tools really run.',
    'warning',
  );
  return { provider: 'script' };
}

/** Undefined when the agent file's own model can be used. Otherwise the embedded model, or failing that the script. */
export async function modelForTerminal(agent: OpenAgent, isAgreed: boolean): Promise<ModelChoice | undefined> {
  const { model } = (await agent.controller.agent()).setup;
  const { controller } = agent;
  const own = await controller.obstacleTo(model);
  if (!own) return undefined;
  const why = own.kind === 'no_credentials' ? 'is not set up here.' : `cannot be used. ${own.message}`;
  report(`${modelLabel(model)} ${why} The embedded model stands in for it.`, 'plain');
  const { choice, obstacle } = await optionFor({ provider: 'local', id: defaultModel }, model, controller);
  if (!obstacle) return choice;
  try {
    if (!obstacle.download) throw new Error(obstacle.message);
    const question = `Download ${defaultModel} (${formatBytes(obstacle.download.bytes)})? [Y/n] `;
    if (!isAgreed && (!canAsk() || !/^(y|$)/i.test((await askLine(question)) ?? 'n'))) return scripted();
    await obtainDefaultModel(agent.localModels);
    return choice;
  } catch (error) {
    if (error instanceof DownloadCancelled) throw error;
    report(messageOf(error), 'warning');
    return scripted();
  }
}

/** A script answers only its own questions, so another is replaced, and the user is told. */
export async function questionFor(agent: OpenAgent, choice: ModelChoice | undefined, asked: string): Promise<string> {
  const script = choice?.provider === 'script' ? await agent.script(choice.id) : undefined;
  if (!script || repliesFor(script, asked)) return asked;
  const [own = asked] = questionsOf(script);
  report(`The script has no replies for your question, so it plays its own: ${own}`, 'warning');
  return own;
}
