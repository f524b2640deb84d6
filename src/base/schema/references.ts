import { isObject, type JsonObject } from '../json';
import type { Path } from '../problems';
import { pathOfReference, referenceTo, schemasIn, valueAt } from './parts';

const rootAddress = 'schema:/root';

/** Finds what each reference in a schema means: by pointer, by anchor, or by the id of any draft. Nothing is fetched. */
export class References {
  private readonly named = new Map<string, Path>([[rootAddress, []]]);
  /** By pointer, for the schemas that have an id. */
  private readonly addresses = new Map<string, string>();

  constructor(private readonly root: JsonObject) {
    for (const [{ $id, id, $anchor, $dynamicAnchor }, path] of schemasIn(root)) {
      const anchors = [$anchor, $dynamicAnchor].map((name) => typeof name === 'string' && `#${name}`);
      for (const name of [$id ?? id, ...anchors].filter((each) => typeof each === 'string')) {
        const address = this.addressOf(name, path);
        if (!this.named.has(address)) this.named.set(address, path);
        if (!address.includes('#')) this.addresses.set(referenceTo(path), address);
      }
    }
  }

  /** Undefined when the schema has no such part. */
  find(reference: string, from: Path): Path | undefined {
    const named = this.named.get(this.addressOf(reference, from));
    if (named) return named;
    const document = reference.replace(/#.*/s, '');
    const steps = pathOfReference(reference.slice(document.length));
    // A generator that puts one schema inside another often leaves its pointers as they were.
    const starts = [this.named.get(this.addressOf(document, from)), ...(document ? [] : pathsTo(from))];
    return starts
      .flatMap((start) => (start && steps ? [[...start, ...steps]] : []))
      .find((path) => isSchema(valueAt(this.root, path)));
  }

  private addressOf(name: string, at: Path): string {
    const bases = this.addresses.size > 0 ? pathsTo(at).map((path) => this.addresses.get(referenceTo(path))) : [];
    const base = bases.findLast(Boolean) ?? rootAddress;
    const address = /^(#|$)/.test(name) ? base + name : URL.canParse(name, base) ? new URL(name, base).href : name;
    return address.replace(/#$/, '');
  }
}

/** From the root's to the path itself. */
function pathsTo(path: Path): Path[] {
  return [...path.map((_key, length) => path.slice(0, length)), path];
}

function isSchema(value: unknown): boolean {
  return isObject(value) || typeof value === 'boolean';
}
