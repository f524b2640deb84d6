import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatNumber, t } from '../../../base/l10n';
import { Icon } from '../shared/controls';
import { reveal } from './reveal';
import type { Tables } from './use-tables';

/** One stop for Tab, however many tables there are. The arrows move within it. */
export function TableList({ tables: { answer, choice, choose } }: { tables: Tables }): JSX.Element {
  const { tables } = answer.view;
  const list = useRef<HTMLElement>(null);
  const at = tables.findIndex(({ name }) => name === choice.table);
  useLayoutEffect(() => reveal(list.current, list.current?.children[at]), [at]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: tables.length - 1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const button = list.current?.querySelectorAll('button')[to];
    button?.focus();
    button?.click();
  };
  return (
    <nav class="table-list" aria-label={t`Tables`} ref={list}>
      {tables.map(({ name, changes, note }, index) => (
        <button
          type="button"
          key={name}
          title={name}
          aria-current={index === at}
          tabIndex={index === Math.max(at, 0) ? 0 : -1}
          onClick={() => index === at || choose({ table: name })}
          onKeyDown={onKeyDown}
        >
          <span class="summary">{name}</span>
          {note && <Icon name="warning" />}
          {changes > 0 && (
            <span class="badge answered" title={t`Rows that this step changed`}>
              {formatNumber(changes)}
            </span>
          )}
        </button>
      ))}
    </nav>
  );
}
