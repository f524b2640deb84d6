import { type Finding, type Findings, origins } from './findings';

/** Only the latest are considered, since a value can be in every result of a long conversation. */
const maxCandidates = 16;

/** Lower is more trusted. */
export function rankOf(finding: Finding | undefined): number {
  return finding ? origins.indexOf(finding.origin) : origins.length;
}

/** Every value that the model has been sent so far, by its key. */
export class Evidence {
  private readonly index = new Map<string, Finding[]>();

  add(findings: Findings): void {
    for (const [key, finding] of findings) {
      const known = this.index.get(key);
      const gain = rankOf(known?.[0]) - rankOf(finding);
      if (gain > 0) this.index.set(key, [finding]);
      else if (gain === 0 && finding.call) known?.push(finding);
    }
  }

  /** The findings with the most trusted origin for any of the keys, the latest first. */
  find(...keys: string[]): Finding[] {
    const findings = keys.reduce((best: Finding[], key) => {
      const found = this.index.get(key) ?? [];
      return rankOf(found[0]) < rankOf(best[0]) ? found : best;
    }, []);
    return findings.slice(-maxCandidates).reverse();
  }

  has(...keys: string[]): boolean {
    return keys.some((key) => this.index.has(key));
  }
}
