import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { outcomes, resultTexts, useModelServer } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import {
  askCancel,
  askR002,
  askR999,
  cancelLuis,
  copyGym,
  lookUp,
  replaceIn,
  textR002,
  textR003,
  textR999,
} from '../support/gym';

const agent = 'gimnasio.agent.yaml';

function inFolder(cwd = scratchFolder()) {
  const launch = (parameters: string[], input?: string) =>
    start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd, input });
  return { cwd, launch, spotter: (...parameters: string[]) => launch(parameters).result };
}

function inGym() {
  const folder = inFolder();
  return { ...folder, file: copyGym(folder.cwd) };
}

test('under Electron, as desktop VS Code starts it, the arguments are read the same', async () => {
  const { cwd } = inGym();
  writeFileSync(join(cwd, 'electron.cjs'), "process.versions.electron = '39.0.0';");
  const parameters = ['--require', './electron.cjs', join(dist, 'cli.js'), 'mcp', agent];
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })}\n`;
  const { status, stderr } = await start(process.execPath, parameters, { cwd, input }).result;
  expect(status, stderr).toBe(0);
});

describe('init and check', () => {
  test('make a working example, and never replace a file', async () => {
    const { cwd, spotter } = inFolder();
    expect((await spotter('init', 'mi carpeta', '--example', 'gym')).status).toBe(0);
    expect(readdirSync(join(cwd, 'mi carpeta'))).toEqual(
      expect.arrayContaining([agent, 'gimnasio.db', 'gimnasio.cases.yaml']),
    );
    const checked = await spotter('check', join('mi carpeta', agent), '--json');
    expect([checked.status, checked.json.ok, checked.json.tools.map(({ approval }) => approval)]).toEqual([
      0,
      true,
      ['never', 'never', 'never', 'ask', 'ask'],
    ]);
    const file = join(cwd, 'mi carpeta', agent);
    writeFileSync(file, 'mine');
    expect(await spotter('init', 'mi carpeta')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('already exists'),
    });
    expect(readFileSync(file, 'utf8')).toBe('mine');
  });

  test.for([['check'], ['run', 'Hola'], ['chat'], ['call', 'buscar_rutinas']])(
    '%s reports a bad file as FILE:LINE:COLUMN',
    async ([command, ...rest]) => {
      const { file, spotter } = inGym();
      replaceIn(file, 'temperature', 'temprature');
      expect(await spotter(command, agent, ...rest)).toMatchObject({
        status: 2,
        stdout: '',
        stderr: expect.stringMatching(/^gimnasio\.agent\.yaml:14:3: model\.temprature is not a known key/),
      });
    },
  );

  test('check reads the script of a scripted agent', async () => {
    const { cwd, file, spotter } = inGym();
    replaceIn(file, 'provider: bedrock\n  id: us.anthropic.claude-haiku-4-5-20251001-v1:0', 'provider: script');
    replaceIn(join(cwd, 'gimnasio.script.yaml'), 'replies:', 'replys:');
    expect(await spotter('check', agent)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/script\.yaml:6:5: .*Did you mean "replies"/),
    });
  });
});

describe('run', () => {
  test('prints the answer alone on standard output, and goes on with a branch in another process', async () => {
    const { spotter, launch } = inGym();
    const server = await useModelServer();
    server.reply(
      { text: 'Miro.', calls: [lookUp('R002')] },
      { text: 'Ocho semanas.' },
      { calls: [lookUp('R999')] },
      { text: 'No existe.' },
    );
    const first = await spotter('run', agent, askR002);
    expect(first).toMatchObject({ status: 0, stdout: 'Ocho semanas.\n', stderr: expect.stringContaining(textR002) });
    const branch = /Branch: (\S+)/.exec(first.stderr)[1];
    const second = await launch(['run', agent, '-', '--continue', branch, '--json'], `${askR999}\r\n`).result;
    expect([second.json.branch, resultTexts(second.json)]).toEqual([branch, [textR002, textR999]]);
    expect((await spotter('show', agent, branch, '--json')).json).toEqual(second.json);
    expect((await spotter('show', agent, branch)).stdout).toContain(`ok  [${second.json.steps[1].id}]`);
    expect((await spotter('show', agent, '--json')).json.branches).toMatchObject([{ branch, title: askR002 }]);
  });

  test('show tells branches apart, and says where the conversations of a renamed file are', async () => {
    const { spotter, cwd } = inGym();
    const { steps } = (await spotter('run', agent, askR002, '--model', 'script', '--json')).json;
    await spotter('rerun', agent, steps[1].id, '--model', 'script');
    expect((await spotter('show', agent)).stdout).toMatch(
      /^\S+ +\d{4}-\d\d-\d\d \d\d:\d\d {2}¿Cuánto.*\(original\)\n.*\(rerun of consultar_rutina\)\n$/,
    );
    renameSync(join(cwd, agent), join(cwd, 'gym.agent.yaml'));
    const { stderr } = await spotter('show', 'gym.agent.yaml');
    const [, from, to] = /left 1 conversation in (\S+)\. .* to (\S+)\.\n/.exec(stderr);
    renameSync(join(cwd, from), join(cwd, to));
    expect((await spotter('show', 'gym.agent.yaml', '--json')).json.branches).toHaveLength(2);
  });

  test('denies a write with no terminal, and rerun --approve takes it again on a new branch', async () => {
    const { spotter } = inGym();
    const denied = await spotter('run', agent, askCancel, '--model', 'script', '--json');
    expect([outcomes(denied.json), denied.json.model, denied.stderr]).toEqual([
      ['ok', 'denied'],
      'scripted',
      expect.stringContaining('--approve'),
    ]);
    const approved = await spotter('rerun', agent, denied.json.steps[3].id, '--model', 'script', '--approve', '--json');
    expect([approved.status, outcomes(approved.json), approved.stderr]).toEqual([
      0,
      ['ok', 'ok'],
      expect.stringContaining('3 rows deleted'),
    ]);
    expect(approved.json.branch).not.toBe(denied.json.branch);
  });

  test('rerun takes new arguments or new words', async () => {
    const { spotter } = inGym();
    const flags = ['--model', 'script', '--json'];
    const { json } = await spotter('run', agent, askR002, ...flags);
    expect(
      (await spotter('rerun', agent, json.steps[1].id, '--input', '{"rutina_id":"R003"}', ...flags)).json.answer,
    ).toContain(textR003);
    expect(
      (await spotter('rerun', agent, json.questions[0].id, '--question', askR999, ...flags)).json.answer,
    ).toContain(textR999);
  });

  test('exits with 1 on a cut reply', async () => {
    const { spotter } = inGym();
    (await useModelServer()).reply({ text: 'Voy a', calls: [cancelLuis], stopReason: 'max_tokens' });
    const { status, json } = await spotter('run', agent, askCancel, '--approve', '--json');
    expect([status, json.status, json.stopReason, json.answer, outcomes(json)]).toEqual([
      1,
      'cut_off',
      'max_tokens',
      'Voy a',
      [],
    ]);
  });

  test('with no account, says so and offers other models without switching', async () => {
    const { status, json, stderr } = await inGym().spotter('run', agent, askR002, '--json');
    expect([status, json.status, json.steps, json.error.message]).toEqual([
      1,
      'failed',
      [],
      expect.stringContaining('No AWS credentials'),
    ]);
    expect(stderr).toContain('--model script');
  });

  test('a script does not answer a question that it lacks', async () => {
    const { status, stdout, stderr } = await inGym().spotter('run', agent, '¿Y la R001?', '--model', 'script');
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(`ask one of: "${askR002}"`)]);
  });

  test('shows terminal escapes, and keeps them exact in JSON', async () => {
    const { spotter } = inGym();
    const text = '\u001b]0;title\u0007\u009b2J';
    (await useModelServer()).reply({ calls: [lookUp(text)] }, { text });
    const { stdout, stderr } = await spotter('run', agent, 'Hola');
    expect([stdout, stderr]).toEqual(['\\u001b]0;title\\u0007\\u009b2J\n', expect.not.stringContaining('\u001b')]);
    expect((await spotter('show', agent, /Branch: (\S+)/.exec(stderr)[1], '--json')).json.answer).toBe(text);
  });

  test('Ctrl+C is a recorded ending, and --continue goes on from it', async ({ skip }) => {
    skip(process.platform === 'win32', 'Windows cannot send SIGINT to another process');
    const { launch, spotter } = inGym();
    const server = await useModelServer();
    server.reply({ text: 'Uno dos', fault: 'stall' }, { text: 'Entero.' });
    const { child, result } = launch(['run', agent, 'Hola', '--json']);
    await server.stalled();
    child.kill('SIGINT');
    const { status, json } = await result;
    expect([status, json.status]).toEqual([1, 'cancelled']);
    expect((await spotter('run', agent, '--continue', json.branch)).stdout).toBe('Entero.\n');
  });

  test.for([
    [['run', agent], 'There is no question'],
    [['run', agent, 'Hola', '--model', 'bedrok'], 'Did you mean "bedrock"?'],
    [['run', agent, 'Hola', '--continue', 'nope'], 'no branch "nope"'],
    [['run', agent, 'Hola', '--set', 'user'], 'NAME=VALUE'],
    [['run', agent, 'Hola', '--aprove'], '--approve'],
    [['run', 'nada.agent.yaml', 'Hola'], 'does not exist'],
    [['run', 'gimnasio', 'Hola'], `Did you mean ${agent}?`],
    [['run', '.', 'Hola'], `Did you mean ${agent}?`],
    [['run', 'Hola', agent], `Did you mean ${agent}?`],
    [['run', agent, 'Hola', 'Ana'], 'A question goes in quotes'],
    [['export', agent], 'strands-python, strands-ts, messages, otlp'],
    [['init', '--example', 'gim'], 'Did you mean "gym"?'],
  ])('%j is a wrong call', async ([parameters, message]) => {
    const { status, stderr, json } = await inGym().spotter(...parameters, '--json');
    expect([status, stderr, json]).toEqual([
      2,
      expect.stringContaining(message),
      { error: { message: expect.any(String) } },
    ]);
  });
});

test('a database given for an agent file or a folder leads to the command that takes one', async () => {
  const { spotter } = inFolder();
  await spotter('init');
  for (const command of ['check', 'chat', 'init']) {
    const { status, stderr } = await spotter(command, 'gimnasio.db');
    expect([status, stderr]).toEqual([2, expect.stringContaining('run: spotter init --database gimnasio.db\n')]);
  }
});

test('the scripted model says which file it lacks', async () => {
  const { cwd, spotter } = inGym();
  rmSync(join(cwd, 'gimnasio.script.yaml'));
  const { status, stderr } = await spotter('run', agent, askR002, '--model', 'script');
  expect([status, stderr]).toEqual([2, expect.stringMatching(/reads its replies from .*gimnasio\.script\.yaml/)]);
});

test('call runs one tool, with the context from --set', async () => {
  const { file, spotter } = inGym();
  replaceIn(file, '= :rutina_id\n    result', "= :rutina_id AND $user = 'a=b'\n    result");
  const call = async (...parameters: string[]) => {
    const { status, json } = await spotter('call', agent, ...parameters, '--json');
    return [status, json.outcome, json.text];
  };
  expect(await call('consultar_rutina', '{"rutina_id":"R002"}', '--set', 'user=a=b')).toEqual([0, 'ok', textR002]);
  expect(await call('consultar_rutina', '{"rutina_id":"R002"}')).toEqual([
    1,
    'unauthenticated',
    expect.stringContaining('"user"'),
  ]);
  expect(await call('consultar_rutina', '{rutina_id}')).toEqual([
    1,
    'invalid_input',
    expect.stringContaining('not valid JSON'),
  ]);
  expect(await call(cancelLuis.name, JSON.stringify(cancelLuis.input))).toEqual([1, 'denied', expect.any(String)]);
  expect(await call(cancelLuis.name, JSON.stringify(cancelLuis.input), '--approve')).toEqual([
    0,
    'ok',
    expect.stringContaining('Cancelada'),
  ]);
});

test('chat keeps one conversation over its lines, through a failure', async () => {
  const { launch } = inGym();
  const lines = [askR002, '', 'Otra cosa', '/model nope', askR999, '/messages', '/exit', askR002];
  const { status, stdout, stderr } = await launch(['chat', agent, '--model', 'script'], lines.join('\n')).result;
  expect([status, stdout, stderr]).toEqual([
    0,
    expect.stringContaining(textR999),
    expect.stringContaining('no provider named "nope"'),
  ]);
  expect(JSON.parse(stdout.slice(stdout.indexOf('[\n')))).toHaveLength(8);
});
