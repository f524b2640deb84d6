import { readFileSync, realpathSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import { PathAliases } from '../../../base/files/path-aliases';
import { digestOf, type SourceFiles } from '../../code/source-files';
import { alternativesTo, compile, isLocal, isTypeScript } from './compile';
import { asImportedBy } from './import-hooks';

/** Undocumented, and what every loader for Node 20 relies on. */
interface Internals {
  _resolveFilename(specifier: string, parent?: { filename?: string }, ...rest: unknown[]): string;
  _extensions: Record<string, (module: { _compile(code: string, path: string): void }, path: string) => void>;
}

/** Makes `import` and `require` load TypeScript, and records which of the user's files they read. */
export class Loader {
  private readonly loaded: SourceFiles = {};
  private readonly fromHooks = new MessageChannel();
  private readonly aliases = new PathAliases((path, bytes) => {
    this.loaded[path] ??= digestOf(bytes);
  });

  /** `hooksFile` exports the hooks of import-hooks.ts. */
  constructor(hooksFile: string) {
    if (!Module.register) throw new Error(`Tools in a module need Node.js 20.6 or later, not ${process.version}.`);
    const { port2 } = this.fromHooks;
    Module.register(pathToFileURL(hooksFile), { data: port2, transferList: [port2] });
    this.extendRequire(Module as unknown as Internals);
  }

  get files(): SourceFiles {
    const { port1 } = this.fromHooks;
    for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1)) {
      const [path, digest] = next.message as [string, string];
      this.loaded[path] ??= digest;
    }
    return this.loaded;
  }

  async exportsOf(file: string): Promise<unknown> {
    this.loaded[file] = digestOf(readFileSync(file));
    const namespace: unknown = await import(pathToFileURL(file).href);
    // Of CommonJS, `import` shows only the names that it could guess from the text.
    return createRequire(file).cache[realpathSync(file)]?.exports ?? namespace;
  }

  /**
   * Imports a package as the user's files do: in a monorepo, only some of them can. Where they require `used`, so does
   * this, since a package's CommonJS and ES builds share no state.
   */
  async importPackage<Exports>(name: string, used = name): Promise<Exports> {
    let firstError: unknown;
    for (const importer of Object.keys(this.files)) {
      try {
        return isRequired(used, importer) ? createRequire(importer)(name) : await import(asImportedBy(name, importer));
      } catch (error) {
        firstError ??= error;
      }
    }
    throw firstError;
  }

  /** Node does not say where the syntax error in an ES module is. This throws one that does, if it finds it. */
  locateSyntaxError(): void {
    for (const path of Object.keys(this.files).filter((name) => /\.[cm]?js$/.test(name))) {
      compile(path, readFileSync(path, 'utf8'), []);
    }
  }

  private extendRequire(internals: Internals): void {
    const { _resolveFilename: resolve, _extensions: extensions } = internals;
    const builtIn = { ...extensions };
    for (const extension of ['.js', '.json', '.ts', '.cts', '.mts']) {
      extensions[extension] = (module, path) => {
        if (isLocal(path)) this.loaded[path] ??= digestOf(readFileSync(path));
        if (!isTypeScript(path)) builtIn[extension]?.(module, path);
        else module._compile(compile(path, readFileSync(path, 'utf8'), ['typescript', 'imports']), path);
      };
    }
    internals._resolveFilename = (specifier, parent, ...rest) => {
      const importer = parent?.filename;
      const aliased = importer && isLocal(importer) && this.aliases.resolve(specifier, importer);
      let firstError: unknown;
      for (const candidate of [aliased || specifier, ...alternativesTo(specifier)]) {
        try {
          return resolve.call(Module, candidate, parent, ...rest);
        } catch (error) {
          firstError ??= error;
        }
      }
      throw firstError;
    };
  }
}

function isRequired(name: string, importer: string): boolean {
  const require = createRequire(importer);
  try {
    return require.resolve(name) in require.cache;
  } catch {
    return false;
  }
}
