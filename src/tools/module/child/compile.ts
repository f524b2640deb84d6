import { compileFunction } from 'node:vm';
import { type Transform, transform } from 'sucrase';
import { messageOf } from '../../../base/errors';

export const isTypeScript = (path: string): boolean => /\.[cm]?ts$/.test(path);
/** The user's own file, not a package's. */
export const isLocal = (path: string): boolean => !/[\\/]node_modules[\\/]/.test(path);

/** Lines stay where they were, so a stack trace needs no source map. */
export function compile(path: string, source: string, transforms: Transform[]): string {
  try {
    return transform(source, { transforms, disableESTransforms: true, preserveDynamicImport: true }).code;
  } catch (error) {
    const [, reason, line, column] = /^(.*) \((\d+):(\d+)\)$/s.exec(messageOf(error)) ?? [];
    throw reason ? new SyntaxError(`${path}:${line}:${column}: ${reason}`) : error;
  }
}

/** By its extension, else by its syntax, so that no package.json is needed. */
export function isCommonJs(path: string, code: string): boolean {
  if (/\.[cm][jt]s$/.test(path)) return /\.c[jt]s$/.test(path);
  if (/^export\s*=/m.test(code)) return true;
  try {
    compileFunction(code, ['exports', 'require', 'module', '__filename', '__dirname']);
    return true;
  } catch {
    return false;
  }
}

/** What else a relative import can mean to TypeScript: `./db.js` is `./db.ts`, and `./db` either. */
export function alternativesTo(specifier: string): string[] {
  if (!/^\.\.?(\/|$)/.test(specifier)) return [];
  if (/\.[cm]?js$/.test(specifier)) return [specifier.replace(/js$/, 'ts')];
  return ['.ts', '.js', '/index.ts', '/index.js'].map((ending) => specifier + ending);
}
