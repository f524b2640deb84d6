/** A long pattern with Unicode's classes takes tens of milliseconds to compile, so it reads an outline of the text. */
export const letter = 'a-zàóº';
export const alphanumeric = `${letter}0-9²`;
export const mark = '¨';

const standIns: [RegExp, string][] = [
  [/\p{L}/u, `à${mark}`],
  [/\p{N}/u, `²${mark}`],
  [/\p{M}/u, mark + mark],
  [/\s/, '\t'],
];

/** The text at its own length, with one stand-in for each class of character beyond ASCII. */
export function outlineOf(text: string): string {
  return text.replace(/[^\p{ASCII}º°óÓ]/gu, (character) =>
    (standIns.find(([kind]) => kind.test(character))?.[1] ?? '¤¤').slice(0, character.length),
  );
}
