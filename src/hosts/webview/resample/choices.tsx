import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { ChoiceRow, ResampleView } from './protocol';

export function Choices({ view: { sides, rows } }: { view: ResampleView }): JSX.Element {
  return (
    <table class="spread">
      <thead>
        <tr>
          <th scope="col">{t`Choice`}</th>
          {sides.map(({ title }) => (
            <th scope="col" key={title}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ label, isCode, isVariant, badges, shares }, row) => (
          <tr key={row} class={isVariant ? 'choice-variant' : 'choice'}>
            <th scope="row">
              <span class={isCode ? 'tool-name' : undefined}>{label}</span>
              {badges.map((badge) => (
                <span key={badge} class="badge">
                  {badge}
                </span>
              ))}
            </th>
            {shares.map((share, at) => (
              <td key={at}>{isVariant ? share.text : share.of > 0 && <Bar share={share} />}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Bar({ share: { count, of, interval, text, range } }: { share: ChoiceRow['shares'][number] }): JSX.Element {
  return (
    <>
      <b>{text}</b>
      <svg class="share" viewBox="0 0 100 12" preserveAspectRatio="none" aria-hidden="true">
        <rect class="share-whole" width="100" height="8" />
        <rect class="share-seen" width={(100 * count) / of} height="8" />
        <rect class="share-range" x={100 * interval[0]} y="10" width={100 * (interval[1] - interval[0])} height="2" />
      </svg>
      <small class="muted">{range}</small>
    </>
  );
}
