/** A slow lookup that never blocks a view: `get` returns what is known, and `onChange` is called when there is more. */
export class BackgroundLookup<T> {
  private latest: { key: string; value?: T; isStale?: boolean } | undefined;

  constructor(private readonly onChange: () => void) {}

  /** A stale value is returned until its replacement arrives. A value for another key never is. */
  get(load: () => Promise<T>, key = ''): T | undefined {
    if (this.latest?.key !== key || this.latest.isStale) {
      const next = { key, value: this.latest?.key === key ? this.latest.value : undefined };
      this.latest = next;
      void load().then((value) => {
        next.value = value;
        this.onChange();
      });
    }
    return this.latest.value;
  }

  markStale(): void {
    if (this.latest) this.latest.isStale = true;
  }
}
