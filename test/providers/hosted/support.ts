import { turnsOf } from '../../../src/core/log/fold';
import { repliesIn } from '../../../src/core/log/turns';
import { noteWording } from '../../../src/views/labels';
import { open, writeAgent } from '../../support/agent';
import { scratchFolder } from '../../support/files';

export const count = { name: 'count', description: 'Counts notes.', sql: 'SELECT count(*) AS n FROM notes' };
export const callCount = { name: 'count', input: {} };
/** A schema whose root no hosted model takes. */
export const either = {
  name: 'either',
  input: {
    type: 'object',
    properties: { a: { type: 'string' }, b: { type: 'string' } },
    oneOf: [{ required: ['a'] }, { required: ['b'] }],
    not: { required: ['c'] },
  },
  sql: 'SELECT :a, :b',
};

/** The real product on an agent with this model. `edit` writes the file again with other keys. */
export function agentOn(model: object, entry: object = {}) {
  const folder = scratchFolder();
  const edit = (changes: object) =>
    writeAgent(folder, { model, system: 'Be brief.', tools: [count], ...entry, ...changes });
  const agent = open(edit({}));
  const story = async (branch: string) => {
    const { tree } = await agent.controller.open(branch);
    return { tree, turns: turnsOf(tree, branch) };
  };
  return {
    ...agent,
    edit,
    notes: async (branch: string) =>
      (await story(branch)).turns.flatMap(({ items }) =>
        items.flatMap((item) => (item.kind === 'note' ? noteWording(item.event).text : [])),
      ),
    /** What the inspector shows for each reply, with no provider to build it again. */
    inspected: async (branch: string) => {
      const { tree, turns } = await story(branch);
      return repliesIn(turns).map(({ event }) => agent.controller.requestOf(tree, event));
    },
  };
}
