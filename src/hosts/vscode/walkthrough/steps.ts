import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** One page of the walkthrough. */
export interface Step {
  id: string;
  /** With its number. */
  title: string;
  markdown: string;
}

/** A step begins at `## ID: TITLE`. A diagram is written into its text, where it can have the theme's colours. */
export async function readSteps(root: string, language: string): Promise<Step[]> {
  const read = (name: string): Promise<string> => readFile(join(root, 'resources', 'walkthrough', name), 'utf8');
  let text = await read(language === 'es' ? 'steps.es.md' : 'steps.md');
  for (const [image, file = ''] of text.matchAll(/^!\[\]\((.+\.svg)\)$/gm))
    text = text.replace(image, await read(file));
  return text
    .split(/^## /m)
    .slice(1)
    .map((section, index) => {
      const [heading = '', id = '', title] = /^(\w+): (.*)/.exec(section) ?? [];
      return { id, title: `${index + 1}. ${title}`, markdown: section.slice(heading.length) };
    });
}
