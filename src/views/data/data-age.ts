import { currentLanguage, t } from '../../base/l10n';

/** Which of a server's data a branch has. */
export type DataAge =
  | { kind: 'copy'; takenAt: string }
  /** `isRerun` says that some of its steps were taken again, later than the others. */
  | { kind: 'live'; isRerun?: boolean };

const units = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** In a few words. */
export function ageLabel(age: DataAge, now = Date.now()): string {
  if (age.kind === 'live') return t`Live data`;
  const ms = now - Date.parse(age.takenAt);
  const [unit, length] = units.find(([, each]) => ms >= each) ?? [];
  if (!unit || !length) return t`Database copied just now`;
  return t`Database copied ${new Intl.RelativeTimeFormat(currentLanguage().tag).format(-Math.floor(ms / length), unit)}`;
}

/** As a sentence. */
export function ageNotice(age: DataAge, now = Date.now()): string {
  if (age.kind === 'copy') return `${ageLabel(age, now)}.`;
  return age.isRerun
    ? t`Live data: a rerun sees the database as it is today, which may not be what the first run saw.`
    : t`Live data: no copy is taken, so each step and rerun sees the database as it is then.`;
}
