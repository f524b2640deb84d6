import { expect, test } from 'vitest';
import { fold } from '../../src/core/log/fold';
import { messagesOf } from '../../src/core/log/state';
import { LiteralReader } from '../../src/features/import/literal-reader';
import { read } from '../exchange/import/samples';
import { useModelServer } from '../support/agent';
import { start } from '../support/cli';
import { askR002, lookUp, textR002 } from '../support/gym';
import { python } from './support';

async function printedBy(program: string) {
  const env = { PYTHONIOENCODING: 'utf-8' };
  const { status, stdout, stderr } = await start(python, ['-'], { cwd: '.', input: program, env }).result;
  expect(status, stderr).toBe(0);
  return stdout.replaceAll('\r\n', '\n');
}

const randomValues = String.raw`
import base64, json, pprint, random, struct, math
random.seed(7)
def text():
    pieces = ["'", '"', "\\", "\\n", "\\/", "\\u00e9", " ", "  ", "\n", "\r", "\t", "\0", "#", "//", "[", "}", "+", "role", "ñ", "\u2028", "\xa0", "😀", "\U000e0001"]
    one = lambda: random.choice([random.choice(pieces), chr(random.randrange(256)), chr(random.randrange(0x110000))])
    return "".join(one() for _ in range(random.choice([0, 1, 5, 60])))
def number():
    double = struct.unpack("d", random.randbytes(8))[0]
    return random.choice([random.randint(-2**53 + 1, 2**53 - 1), random.randint(-9, 9), random.random(), double if math.isfinite(double) else 1e16])
def value(depth):
    many = lambda: [value(depth + 1) for _ in range(random.randrange(4))]
    plain = [text, text, number, lambda: random.choice([True, False, None]), lambda: random.randbytes(random.choice([0, 3, 70]))]
    return random.choice(plain + ([many, lambda: tuple(many()), lambda: {text(): each for each in many()}] * 2 if depth < 4 else []))()
cases = []
for _ in range(2000):
    made = [value(0)]
    cases.append([made, repr(made), ascii(made), pprint.pformat(made, width=random.choice([10, 80]))])
print(json.dumps(cases, default=lambda data: base64.b64encode(data).decode()))
`;

test('the reader agrees with Python on what repr, ascii and pprint print', async () => {
  const cases = JSON.parse(await printedBy(randomValues));
  expect(cases).toHaveLength(2000);
  for (const [value, ...texts] of cases) {
    for (const text of [...texts, JSON.stringify(value)]) expect(new LiteralReader(text).read(0), text).toEqual(value);
  }
});

test.for(['print(agent.messages)', 'pprint.pprint(agent.messages, width=40)'])(
  'all that a real Strands agent prints with %s imports',
  async (statement) => {
    const answer = `Dura "8" semanas, l'últim día [R002] {ok} \\ 😀`;
    (await useModelServer()).reply({ text: 'Miro.', calls: [lookUp('R002')] }, { text: answer });
    const printed = await printedBy(`
import pprint
from strands import Agent, tool
from strands.models import BedrockModel

@tool
def consultar_rutina(rutina_id: str) -> str:
    """Da una rutina."""
    return "${textR002}"

model = BedrockModel(model_id="us.anthropic.claude-haiku-4-5-20251001-v1:0", region_name="us-east-2")
agent = Agent(model=model, tools=[consultar_rutina])
result = agent("${askR002}")
${statement}
print(result)
`);
    const messages = messagesOf(fold(read(printed).events.map((event, at) => ({ ...event, id: `c-${at}` }))));
    const { toolUseId } = messages[1].content[1].toolUse;
    expect(messages).toEqual([
      { role: 'user', content: [{ text: askR002 }] },
      { role: 'assistant', content: [{ text: 'Miro.' }, { toolUse: { toolUseId, ...lookUp('R002') } }] },
      { role: 'user', content: [{ toolResult: { toolUseId, status: 'success', content: [{ text: textR002 }] } }] },
      { role: 'assistant', content: [{ text: answer }] },
    ]);
  },
);
