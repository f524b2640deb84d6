import type { JSX } from 'preact';
import { counted, t } from '../../../base/l10n';
import type { DiffLine, DiffPart } from '../../../base/text-diff';

const signs = { same: ' ', removed: '−', added: '+' };

export function Marked({ parts }: { parts: DiffPart[] }): JSX.Element {
  return <>{parts.map(({ text, changed }, at) => (changed ? <mark key={at}>{text}</mark> : text))}</>;
}

export function DiffBlock({ title, lines }: { title: string; lines: DiffLine[] }): JSX.Element {
  return (
    <div class="field">
      <h3>{title}</h3>
      <div class="diff">
        {lines.map((line, at) =>
          line.kind === 'skipped' ? (
            <div key={at} class="diff-line muted">
              <span>⋯</span>
              <span>{t`${counted(line.lines, 'line')} not shown`}</span>
            </div>
          ) : (
            <div key={at} class={`diff-line ${{ same: '', removed: 'side-A', added: 'side-B' }[line.kind]}`}>
              <span>{signs[line.kind]}</span>
              <span>
                <Marked parts={line.parts} />
              </span>
            </div>
          ),
        )}
      </div>
    </div>
  );
}
