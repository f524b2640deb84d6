import { type Finding, type Findings, origins } from './findings';

/** A value that every result repeats must not cost a look at each of them. */
const maxCandidates = 16;

export function rankOf(finding: Finding | undefined): number {
  return finding ? origins.indexOf(finding.origin) : origins.length;
}

/** All that the model has been told so far, by key. */
export class Evidence {
  private readonly index = new Map<string, Finding[]>();

  add(findings: Findings): void {
    for (const [key, finding] of findings) {
      const known = this.index.get(key);
      const gain = rankOf(known?.[0]) - rankOf(finding);
      if (gain > 0) this.index.set(key, [finding]);
      else if (gain === 0 && finding.call && known && known.unshift(finding) > maxCandidates) known.pop();
    }
  }

  /** The findings with the best ground for any of the keys, the latest first. */
  find(...keys: string[]): Finding[] {
    return keys.reduce((best: Finding[], key) => {
      const found = this.index.get(key) ?? [];
      return rankOf(found[0]) < rankOf(best[0]) ? found : best;
    }, []);
  }

  has(...keys: string[]): boolean {
    return keys.some((key) => this.index.has(key));
  }
}
