// Shares Spotter's extension host, and answers the benchmark over loopback.
const { writeFileSync } = require('node:fs');
const { Session } = require('node:inspector/promises');
const { createServer } = require('node:http');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { json } = require('node:stream/consumers');
const vscode = require('vscode');

const delays = monitorEventLoopDelay({ resolution: 1 });
const inspector = new Session();
const threadMs = () => {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
};
const work = { longest: 0, atLastTimer: threadMs() };

/** @type {Record<string, (...parameters: string[]) => unknown>} */
const questions = {
  async activate() {
    const spotter = vscode.extensions.getExtension('spotter.spotter');
    if (!spotter || spotter.isActive) throw new Error('Spotter is missing, or active already.');
    const began = performance.now();
    await spotter.activate();
    const ms = performance.now() - began;
    // A command waits until the agent files have been found.
    await vscode.commands.executeCommand('spotter.endStepMode');
    const loaded = Object.keys(require.cache).filter((file) => file.startsWith(spotter.extensionPath));
    return { ms, loaded };
  },
  open: (file, branch) => vscode.commands.executeCommand('spotter.openChat', vscode.Uri.file(file), branch),
  command: (name, ...rest) => vscode.commands.executeCommand(name, ...rest).then((result) => result !== undefined),
  async startProfile() {
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.start');
  },
  saveProfile: async (file) => writeFileSync(file, JSON.stringify((await inspector.post('Profiler.stop')).profile)),
  /** Since this was last asked. On busy cores a block also lasts while the thread waits for one, which `cpuMs` omits. */
  longestBlock() {
    const block = { ms: delays.max / 1e6, cpuMs: work.longest };
    delays.reset();
    work.longest = 0;
    return block;
  },
};

exports.activate = () => {
  delays.enable();
  setInterval(() => {
    const now = threadMs();
    work.longest = Math.max(work.longest, now - work.atLastTimer);
    work.atLastTimer = now;
  }, 1);
  createServer(async (request, response) => {
    try {
      const [name = '', ...parameters] = /** @type {string[]} */ (await json(request));
      response.end(JSON.stringify((await questions[name]?.(...parameters)) ?? null));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  }).listen(Number(process.env.SPOTTER_PROBE_PORT), '127.0.0.1');
};
