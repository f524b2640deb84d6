import type { JSX } from 'preact';
import type { DiffPart } from '../../../base/text-diff';
import { splitAtMatches } from '../../../base/text-search';

interface Props {
  parts: DiffPart[];
  pattern: RegExp | undefined;
  isOneLine?: boolean;
}

/** A value with its matches marked, and what differs from its other version. */
export function MarkedText({ parts, pattern, isOneLine }: Props): JSX.Element {
  const seen = (text: string): string =>
    (isOneLine ? text.replace(/\r?\n/g, '↵') : text).replace(/[^\P{Cc}\t\r\n]/gu, controlPicture);
  const withMatches = (text: string): (JSX.Element | string)[] =>
    splitAtMatches(text, pattern).map((piece, at) =>
      at % 2 === 0 ? (
        seen(piece)
      ) : (
        <mark class="match" key={at}>
          {seen(piece)}
        </mark>
      ),
    );
  return (
    <>
      {parts.map(({ text, changed }, at) =>
        changed ? (
          <b class="difference" key={at}>
            {withMatches(text)}
          </b>
        ) : (
          withMatches(text)
        ),
      )}
    </>
  );
}

/** Such as ␀ for NUL, which a page would not draw. */
function controlPicture(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : '�';
}
