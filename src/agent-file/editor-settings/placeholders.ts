import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { own } from '../../base/json';
import { t } from '../../base/l10n';
import type { Flaw, Path } from '../../base/problems';
import { variableReference } from '../../base/processes/variables';

const placeholder = /(?<!\$)\$\{([^{}]*)\}/g;

/** Fills in the placeholders of an editor's settings, and refuses those that only an editor knows. Variables stay. */
export class Placeholders {
  readonly flaws: Flaw[] = [];
  private readonly values: Record<string, string>;

  /** `folder` is the agent file's. */
  constructor(folder: string) {
    this.values = {
      workspaceFolder: folder,
      workspaceRoot: folder,
      workspaceFolderBasename: basename(folder),
      userHome: homedir(),
      pathSeparator: sep,
      '/': sep,
    };
  }

  inText(text: string, path: Path): string {
    const filled = text.replace(
      placeholder,
      (whole, name: string) => own(this.values, name)?.replaceAll('${', '$$${') ?? whole,
    );
    for (const [whole] of filled.matchAll(/\$?\$\{[^}]*\}/g)) {
      const isVariable = whole.replace(variableReference, '') === '';
      if (!isVariable && !whole.startsWith('$$')) this.flaws.push({ path, near: whole, message: refusal(whole) });
    }
    return filled;
  }

  inTable(table: Record<string, string>, path: Path): Record<string, string> {
    return Object.fromEntries(Object.entries(table).map(([name, text]) => [name, this.inText(text, [...path, name])]));
  }
}

function refusal(whole: string): string {
  const [, id] = /^\$\{(?:input|config|command):(.+)\}$/.exec(whole) ?? [];
  if (!id) {
    return t`Spotter cannot fill in ${whole}. Write the value itself, or a variable as \${NAME} or \${NAME:-default}. To pass this text on as it is, write ${`$${whole}`}.`;
  }
  const name = id.toUpperCase().replace(/\W|^(?=\d)/g, '_');
  return t`Only an editor can fill in ${whole}. Set the variable ${name} to its value, and write ${`\${env:${name}}`} here.`;
}
