import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readSteps } from '../src/hosts/vscode/walkthrough/steps';

const read = (file: string) => readFileSync(file, 'utf8');
const manifest = JSON.parse(read('package.json'));
const english: Record<string, string> = JSON.parse(read('package.nls.json'));
const spanish: Record<string, string> = JSON.parse(read('package.nls.es.json'));
const { commands, menus, keybindings } = manifest.contributes;
const declared: string[] = commands.map(({ command }) => command);

/** Every string below a value, with the name of its field. */
function stringsIn(value: unknown, field = ''): [string, string][] {
  if (typeof value === 'string') return [[field, value]];
  return Object.entries(value ?? {}).flatMap(([key, each]) => stringsIn(each, Array.isArray(value) ? field : key));
}

const keyOf = (text: string) => /^%(.+)%$/.exec(text)?.[1];
const linksIn = (text: string) => [...text.matchAll(/\]\(command:([^)]+)\)/g)].map(([, link]) => link as string);
const links = Object.values(english).flatMap(linksIn);

describe('the texts of the manifest', () => {
  test('none is written in package.json but the name of the product', () => {
    const shown = /^(displayName|name|title|shortTitle|category|label|contents|altText|.*[dD]escriptions?|.*Message)$/;
    const { description, displayName, capabilities, contributes } = manifest;
    const literal = stringsIn({ description, displayName, capabilities, contributes }).filter(
      // A snippet's placeholder goes into the user's own file.
      ([field, text]) => shown.test(field) && !keyOf(text) && text !== 'Spotter' && !text.startsWith('${'),
    );
    expect(literal).toEqual([]);
  });

  test('no key is missing or unused, in either language', () => {
    const used = [...new Set(stringsIn(manifest).flatMap(([, text]) => keyOf(text) ?? []))].sort();
    expect(Object.keys(english).sort()).toEqual(used);
    expect(Object.keys(spanish).sort()).toEqual(used);
  });

  test.each(Object.keys(english))('%s is translated, with the same links and lines', (key) => {
    const [original, translation] = [english[key] as string, spanish[key] ?? ''];
    expect(translation.trim()).not.toBe('');
    expect(translation).not.toBe(original);
    expect(linksIn(translation)).toEqual(linksIn(original));
    expect(translation.split('\n')).toHaveLength(original.split('\n').length);
    expect(translation.endsWith('…')).toBe(original.endsWith('…'));
  });
});

describe('its commands', () => {
  const inMenus = Object.values<{ command: string; when?: string }[]>(menus).flat();

  test('each one that a menu, a key or a link names is declared', () => {
    const named = [...inMenus, ...keybindings].map(({ command }) => command);
    const linked = links.map((link) => link.split('?')[0]);
    const known = [...declared, 'workbench.trust.manage'];
    expect([...named, ...linked].filter((command) => !known.includes(command))).toEqual([]);
  });

  test('each one that is declared has a handler', () => {
    const folder = 'src/hosts/vscode';
    const source = readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => /commands\W.*ts$/.test(file))
      .map((file) => read(`${folder}/${file}`))
      .join('\n');
    const isHandled = (command: string) =>
      new RegExp(`^ {4}(async )?${command.split('.').at(-1)}[(:,]`, 'm').test(source);
    expect(declared.filter((command) => !isHandled(command))).toEqual([]);
  });

  test("the Messages tree's rows offer only row commands, and no other menu does", () => {
    const isOnRow = (entry) => menus['view/item/context'].includes(entry) && entry.when.includes('spotter.messages');
    const offered = inMenus.filter(({ when }) => when !== 'false');
    expect(offered.filter((entry) => entry.command.startsWith('spotter.row.') !== isOnRow(entry))).toEqual([]);
  });

  test('each one says when the palette lists it, since none can run in an untrusted workspace', () => {
    const conditional = menus.commandPalette.filter(({ when }) => when).map(({ command }) => command);
    expect(declared.filter((command) => !conditional.includes(command))).toEqual([]);
  });

  test('each one in a menu is in the palette too, itself or under the same title', () => {
    const hidden = menus.commandPalette.filter(({ when }) => when === 'false').map(({ command }) => command);
    const titleOf = (id: string) => english[keyOf(commands.find(({ command }) => command === id).title) as string];
    const listed = declared.filter((command) => !hidden.includes(command)).map(titleOf);
    const offered = inMenus.filter(({ when }) => when !== 'false').map(({ command }) => titleOf(command));
    expect(offered.filter((title) => !listed.includes(title))).toEqual([]);
    expect(new Set(listed).size).toBe(listed.length);
  });
});

describe('the walkthrough', () => {
  test('its diagram is there in both languages', () => {
    expect([english, spanish].map((texts) => existsSync(texts['walkthrough.picture'] as string))).toEqual([true, true]);
  });

  test.each(['en', 'es'])(
    'in %s, each button runs a lesson of its own step, and each lesson has one',
    async (language) => {
      const lessons = [...read('src/hosts/vscode/walkthrough/lessons.ts').matchAll(/^ {2}(\w+): \{\s+step: '(\w+)'/gm)];
      const buttons = (await readSteps('.', language)).flatMap(({ id, markdown }) =>
        [...markdown.matchAll(/\]\((.+?)\)/g)].map(([, link]) => [link, id]),
      );
      expect(buttons.filter(([link]) => !['restore', 'createAgent'].includes(link))).toEqual(
        lessons.map(([, name, step]) => [name, step]),
      );
    },
  );
});

test('no npm script needs a POSIX shell', () => {
  const parts = Object.values<string>(manifest.scripts).flatMap((script) => script.split(' && '));
  expect(parts.filter((part) => !/^(node|npm|tsx|tsc|biome|vitest)( [\w./:-]+)*$/.test(part))).toEqual([]);
});

// scripts/install.mjs compares versions as text: a range would have every npm script install all packages again.
test('each package is pinned to one version', () => {
  const packages = Object.entries<string>({ ...manifest.devDependencies, ...manifest.optionalDependencies });
  expect(packages.filter(([, version]) => !/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version))).toEqual([]);
});
