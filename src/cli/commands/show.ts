import type { OpenAgent } from '../../compose';
import { listConversations } from '../../conversation/conversations';
import { type Provenance, provenanceOf } from '../../conversation/provenance/provenance';
import { reportOf } from '../../conversation/views/report';
import { type ReplyStory, storyOf } from '../../conversation/views/story';
import { argumentSummary, callState, noteWording, replyFacts } from '../../conversation/views/wording';
import { textOf } from '../../core/messages';
import { modelLabel } from '../../core/model-names';
import { summarize } from '../../core/text';
import type { Flags } from '../options';
import { print, printJson, report } from '../terminal';
import { indent, printCall, printProvenance, warnIfDamaged } from '../transcript';

export async function show(agent: OpenAgent, branch: string | undefined, flags: Flags): Promise<number> {
  if (branch === undefined) return list(agent, flags);
  const log = await agent.controller.open(branch);
  warnIfDamaged(log);
  if (flags.json) {
    printJson(reportOf(log.tree, branch));
    return 0;
  }
  const turns = storyOf(log.tree, branch);
  const provenance = provenanceOf(turns);
  for (const turn of turns) {
    print(`> ${turn.event.text}  [${turn.key}]`, 'held');
    for (const item of turn.items) {
      if (item.kind === 'reply') printReply(item, provenance.get(item.key));
      else {
        const { title, text, tone } = noteWording(item.event);
        print(`  ${[title, text].filter(Boolean).join(': ')}`, tone);
      }
    }
    print('');
  }
  return 0;
}

function printReply({ event, setup, calls }: ReplyStory, provenance: Provenance | undefined): void {
  const model = event.author ? '' : `${setup ? modelLabel(setup.model) : 'model'} · `;
  const discarded = event.discarded ? `  discarded: ${event.discarded}` : '';
  print(`  ${model}${replyFacts({ event, setup })}  [${event.id}]${discarded}`, 'plain');
  if (textOf(event.content)) print(indent(textOf(event.content), '  '));
  printProvenance(print, provenance);
  for (const story of calls) {
    if (story.record && story.step) printCall(print, story.record, story.step);
    else print(`  → ${story.call.name}(${argumentSummary(story.call)})  ${callState(story).text}`, 'plain');
  }
}

async function list({ controller, file }: OpenAgent, flags: Flags): Promise<number> {
  const branches = (await listConversations(controller.ports.store)).flatMap(({ log, error }) => {
    if (!log) report(error, 'warning');
    return (log?.tree.branches ?? []).map((branch) => ({
      branch,
      title: log?.tree.title ?? '',
      at: log?.tree.head(branch)?.at ?? '',
    }));
  });
  if (flags.json) printJson({ branches });
  else if (branches.length === 0) report(`${file} has no conversations yet. "spotter chat" starts one.`);
  else {
    for (const { branch, title, at } of branches)
      print(`${branch.padEnd(12)}  ${new Date(at).toLocaleString()}  ${summarize(title, 70)}`);
  }
  return 0;
}
