import { downloadModel } from '../../src/cli/model-setup';
import { askLine, canAsk, report } from '../../src/cli/terminal';
import type { OpenAgent } from '../../src/compose';
import { isUsable, type ModelOption } from '../../src/conversation/model-options';
import { messageOf } from '../../src/core/errors';
import { type ModelChoice, modelLabel } from '../../src/core/model-names';
import { questionsOf, repliesFor } from '../../src/core/script';
import { formatBytes } from '../../src/core/text';
import { DownloadCancelled } from '../../src/providers/local/models';

/** The local models, best first; undefined when the agent file's own model can be used. */
async function standIns(agent: OpenAgent): Promise<ModelOption[] | undefined> {
  const { model } = (await agent.controller.agent()).setup;
  const obstacle = await agent.controller.ports.providers[model.provider].obstacle(model);
  if (!obstacle) return undefined;
  report(`${modelLabel(model)} cannot be used. ${obstacle.message}`, 'warning');
  const local = (await agent.modelOptions(model)).filter(({ choice }) => choice.provider === 'local');
  if (!local.some(isUsable)) report(local[0]?.obstacle?.message ?? '', 'warning');
  // One that is here already comes before a better one that would have to be downloaded.
  return local.filter(isUsable).sort((a, b) => Number(Boolean(a.obstacle)) - Number(Boolean(b.obstacle)));
}

function scripted(): ModelChoice {
  report(
    'No model could be had, so what follows is SCRIPTED: the replies come from a file. The tools really run.',
    'warning',
  );
  return { provider: 'script' };
}

/** The chat asks before it downloads anything. */
export async function modelForEditor(agent: OpenAgent): Promise<ModelChoice | undefined> {
  const options = await standIns(agent);
  if (options?.[0]) report(`The embedded model ${options[0].label} is used instead.`);
  return options && (options[0]?.choice ?? scripted());
}

/** The first local model that can be had, else the script. */
export async function modelForTerminal(agent: OpenAgent, isAgreed: boolean): Promise<ModelChoice | undefined> {
  const options = await standIns(agent);
  if (!options) return undefined;
  for (const { choice, obstacle } of options) {
    const download = obstacle?.download;
    if (!download) return choice;
    const question = `Download the embedded model ${download.name} (${formatBytes(download.bytes)})? [Y/n] `;
    if (!isAgreed && (!canAsk() || !/^(y|$)/i.test((await askLine(question)) ?? 'n'))) continue;
    try {
      await downloadModel(agent.localModels, download);
      return choice;
    } catch (error) {
      if (error instanceof DownloadCancelled) throw error;
      report(messageOf(error), 'warning');
    }
  }
  return scripted();
}

/** A script answers only its own questions, so another is replaced, and the user is told. */
export async function questionFor(agent: OpenAgent, choice: ModelChoice | undefined, asked: string): Promise<string> {
  const script = choice?.provider === 'script' ? await agent.script(choice.id) : undefined;
  if (!script || repliesFor(script, asked)) return asked;
  const [own = asked] = questionsOf(script);
  report(`The script has no replies for your question, so it plays its own: ${own}`, 'warning');
  return own;
}
