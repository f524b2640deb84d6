import type { JSX } from 'preact';
import { formatNumber, t } from '../../../base/l10n';
import type { ChatState, ChatTurn, ContextView } from '../protocol';
import { useRemembered } from '../shared/use-remembered';
import { send } from './send';

const parts = [
  ['prompt', t`Prompt`],
  ['tools', t`Tool definitions`],
  ['history', t`History`],
  ['results', t`Tool results`],
] as const;
const maxColumns = 60;

function describe(context: ContextView): string {
  return [context.text, ...parts.map(([part, label]) => t`${label}: about ${formatNumber(context.parts[part])}`)].join(
    '\n',
  );
}

/** Each part's start and length, as shares of `whole`, from 0 to 100. */
function stack(context: ContextView, whole: number): { part: string; start: number; length: number }[] {
  let start = 0;
  return parts.map(([part]) => {
    const length = (100 * context.parts[part]) / whole;
    start += length;
    return { part, start: start - length, length };
  });
}

/** Tokens and cost so far, and how the context grew from call to call. */
export function Spending({
  spending,
  turns,
}: {
  spending: NonNullable<ChatState['spending']>;
  turns: ChatTurn[];
}): JSX.Element {
  const [isOpen = false, setOpen] = useRemembered<boolean>('spending');
  const calls = turns
    .flatMap(({ items }) =>
      items.flatMap((item) =>
        item.kind === 'reply' && item.context ? [{ key: item.key, context: item.context }] : [],
      ),
    )
    .slice(-maxColumns);
  const last = calls.at(-1)?.context;
  const largest = Math.max(1, ...calls.map(({ context }) => context.total));
  // A window much larger than the calls would flatten their bars, so its line is drawn only once they come near it.
  const window = last?.window && last.window <= largest * 4 ? last.window : undefined;
  const top = Math.max(largest, window ?? 0);
  return (
    <details class="spending" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{[t`Context`, spending.branch].filter(Boolean).join(' · ')}</summary>
      <svg class="growth" viewBox={`0 0 ${Math.max(calls.length, 12) * 10} 100`} preserveAspectRatio="none" role="img">
        <title>{t`The tokens sent with each of the last ${calls.length} model calls`}</title>
        {calls.map(({ key, context }, index) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: a mouse shortcut; the chat has each call too
          <g key={key} onClick={() => send({ type: 'select', key })}>
            <title>{describe(context)}</title>
            {stack(context, top).map(({ part, start, length }) => (
              <rect
                key={part}
                class={`part-${part}`}
                x={index * 10}
                width="8"
                y={100 - start - length}
                height={length}
              />
            ))}
          </g>
        ))}
        {window && <rect class="part-used" y={100 - (100 * window) / top} width="100%" height="1" />}
      </svg>
      <ul class="checks">
        {parts.map(([part, label]) => (
          <li key={part}>
            <svg class="swatch" viewBox="0 0 1 1" aria-hidden="true">
              <rect class={`part-${part}`} width="1" height="1" />
            </svg>
            {label} {last && `~${formatNumber(last.parts[part])}`}
          </li>
        ))}
      </ul>
      {last && <div>{window ? t`Last call: ${last.text}, which is the line.` : t`Last call: ${last.text}.`}</div>}
      {turns.map(({ key, number, spending: text }) => text && <div key={key}>{t`Turn ${number ?? ''}: ${text}`}</div>)}
      {spending.conversation && <div>{t`All branches: ${spending.conversation}`}</div>}
      <div class="muted">{spending.note}</div>
    </details>
  );
}
