import { UserError } from '../../../base/errors';
import { servePipe } from '../../../base/workers/server';
import { nodeRunnerDescriptor, type RunnerApi } from '../../code/runner-api';
import { valuesOn } from '../../code/values';
import { explainLoadFailure, reasonOf, stackTraceOf } from './failures';
import { type ExportedTool, findTools } from './find-tools';
import { Loader } from './loader';
import { RemoteDb } from './remote-db';

export function serveModule(hooksFile: string): void {
  // Otherwise a busy loop's output piles up in memory, and what is printed just before a crash is lost.
  for (const stream of [process.stdout, process.stderr]) {
    (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
  }
  process.on('uncaughtException', (error) => {
    console.error(stackTraceOf(error));
    process.exit(1);
  });
  servePipe(nodeRunnerDescriptor, createHandlers(new Loader(hooksFile)));
}

function createHandlers(loader: Loader): Pick<RunnerApi, 'load' | 'call'> {
  let tools = new Map<string, ExportedTool>();
  return {
    async load(file) {
      try {
        const exported = await loader.exportsOf(file).catch((error: unknown) => {
          if (error instanceof SyntaxError) loader.locateSyntaxError();
          throw error;
        });
        tools = await findTools(exported, file, (name, used) => loader.importPackage(name, used));
        return { tools: Array.from(tools.values(), ({ found }) => found), files: loader.files };
      } catch (error) {
        throw new UserError(() => explainLoadFailure(error, file, Object.keys(loader.files)));
      }
    },

    async call({ name, input, context, engine }, caller) {
      const remote = new RemoteDb(caller, valuesOn[engine]);
      try {
        const tool = tools.get(name);
        if (!tool) throw new Error(`There is no tool named ${name}.`);
        const reply = await tool.run(input, { db: remote.db, context, signal: caller.signal });
        await remote.settle();
        remote.close();
        return { ...reply, files: loader.files };
      } catch (error) {
        remote.close();
        console.error(stackTraceOf(error));
        return { failed: true, text: reasonOf(error), files: loader.files };
      }
    },
  };
}
