import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { userError } from '../database/support';
import { done, expectGone, pidsIn, writeFiles } from '../tools/processes/support';
import { header, openPython, openTools } from './support';

const kinds = `from strands import ToolContext, tool

@tool
def repeat(word: str, times: int = 2) -> str:
    """Repite una palabra.

    Args:
        word: La palabra, como 'año'.
    """
    return word * times

@tool(name="renamed")
async def later() -> dict:
    return {"año": 1}

@tool
async def stream():
    yield "working"
    yield "finished"

@tool(context=True)
def who(tool_context: ToolContext) -> str:
    return tool_context.invocation_state["user"]

@tool
def refuse() -> dict:
    return {"status": "error", "content": [{"text": "No"}, {"json": {"why": 1}}]}

@tool
def crash() -> str:
    return {}["key"]
`;

test('schemas, results and errors are those of Strands', async () => {
  const { list, call } = openPython({ 'tools.py': kinds });
  const tools = await list();
  expect(tools.map(({ name }) => name)).toEqual(['repeat', 'renamed', 'stream', 'who', 'refuse', 'crash']);
  expect(tools[0]).toMatchObject({
    description: 'Repite una palabra.',
    line: 3,
    input: {
      type: 'object',
      properties: { word: { type: 'string', description: "La palabra, como 'año'." }, times: { default: 2 } },
      required: ['word'],
    },
  });
  expect(await call('repeat', { word: 'ñ😀' })).toEqual({ kind: 'done', text: 'ñ😀ñ😀' });
  expect(await call('repeat', { word: '1' })).toEqual({ kind: 'done', text: '11' });
  expect(await call('renamed')).toEqual({ kind: 'done', text: '{"año": 1}', structured: { año: 1 } });
  expect(await call('stream')).toEqual({ kind: 'done', text: 'finished' });
  expect(done(await call('who', {}, { context: { user: 'ana' } })).text).toBe('ana');
  expect(await call('refuse')).toEqual({ kind: 'error', message: 'No\n{"why": 1}' });
  expect(await call('crash')).toEqual({
    kind: 'error',
    message: "Error: KeyError - 'key'",
    log: expect.stringMatching(/^Traceback.*\s+File ".*tools\.py", line 31/),
  });
});

test.for([
  ['beside it', 'import words', ''],
  ['in its package', 'from . import words', 'shop/'],
])('an edit to a file %s takes effect, and no cache is left', async ([, importLine, place]) => {
  const { list, call, folder } = openPython({
    [`${place}tools.py`]: `${header}${importLine}\n@tool\ndef say():\n    return words.WORD`,
    [`${place}words.py`]: 'WORD = "one"',
    ...(place && { [`${place}__init__.py`]: '' }),
  });
  const [before] = await list();
  expect(done(await call('say')).text).toBe('one');
  writeFiles(folder, { [`${place}words.py`]: 'WORD = "two"' });
  expect(done(await call('say')).text).toBe('two');
  expect((await list())[0].revision).not.toBe(before.revision);
  expect(readdirSync(folder, { recursive: true }).join()).not.toContain('__pycache__');
});

test.for<[string, RegExp]>([
  ['def broken(:', /tools\.py:2: .*Correct the syntax/],
  ['import absent', /tools\.py:2: ModuleNotFoundError.*install the package/],
  ['def plain(): pass', /has no tools\. Put @tool/],
  ['sys.exit(4)', /ended its process \(exit code 4\)/],
  ['os.environ["NOTES_DB"] = "real.db"', /tools\.py:2: .*could reach a real database/],
])('explains a file with %j', async ([text, message]) => {
  await expect(openPython({ 'tools.py': header + text }).list()).rejects.toEqual(userError(message));
});

test('whatever a tool does, the next call works', async () => {
  const { call, folder } = openTools({
    leave: 'sys.exit(3)',
    spin: 'while True: print("x" * 1000)',
    huge: 'return "x" * 17_000_000',
    ask: 'return input()',
    noisy: 'print("año"); os.write(1, b\'\\x1e{"value": 1}\\n\'); return "said"',
    family:
      'import subprocess; child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]); ' +
      'print([os.getpid(), child.pid], file=open("pids.json", "w"), flush=True); child.wait()',
  });
  const error = (text: string) => ({ kind: 'error', message: expect.stringContaining(text) });
  expect(await call('leave')).toMatchObject(error('exit code 3'));
  expect(await call('huge')).toMatchObject(error('Ask for less'));
  expect(await call('ask')).toMatchObject(error('EOFError'));
  expect(await call('spin', {}, { seconds: 0.5 })).toMatchObject({ kind: 'timeout' });

  const stop = new AbortController();
  const running = call('family', {}, { signal: stop.signal });
  const pids = await pidsIn(join(folder, 'pids.json'));
  stop.abort();
  expect(await running).toEqual({ kind: 'cancelled' });
  await expectGone(pids);
  expect(await call('noisy')).toEqual({ kind: 'done', text: 'said', log: expect.stringMatching(/^año\s+.\{"value/) });
});
