import { isMap, type Node } from 'yaml';
import { toolPlaces } from '../../../agent-file/editing/edits';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import type { Path } from '../../../base/problems';
import type { Agent } from '../../../core/agent';
import type { Tool } from '../../../core/log/setup';

/** What a line of the agent file stands for: the model call, or the tools of one entry. */
export interface LineTarget {
  line: number;
  tools?: Tool[];
}

/** The lines of an agent file, as the places where the loop can stand. */
export class AgentLines {
  private readonly source: YamlSource;
  private readonly lineStarts: number[];

  constructor(
    file: string,
    text: string,
    private readonly agent: Agent | undefined,
  ) {
    this.source = new YamlSource(file, text);
    this.lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  }

  /** A comment or an empty line stands for the entry below it. */
  targetAt(line: number): LineTarget | undefined {
    const offset = this.lineStarts[line - 1] ?? Number.POSITIVE_INFINITY;
    const isWithin = (path: Path): boolean => {
      const { key, node } = this.exact(path);
      return key !== undefined && this.lineOf(key) <= line && offset < (node?.range?.[1] ?? 0);
    };
    if (isWithin(['model'])) return { line: this.line(['model']) };
    if (isWithin(['program'])) return { line: this.line(['program']) };
    if (!isWithin(['tools'])) return undefined;
    const place = toolPlaces(this.source).find(({ node }) => offset < this.endOf(node));
    const tools = this.agent?.setup.tools.filter(({ name }) => this.agent?.origins.get(name)?.entry === place?.index);
    return place && { line: this.lineOf(place.node), tools: tools ?? [] };
  }

  /** The first of these places that the tool's entry has, else its first line. A tool that is gone has none. */
  lineOfTool(name: string, ...places: Path[]): number | undefined {
    const entry = this.agent?.origins.get(name)?.entry;
    if (entry === undefined) return undefined;
    const paths = places.map((place) => ['tools', entry, ...place]);
    return this.line(paths.find((path) => this.exact(path).key) ?? ['tools', entry]);
  }

  promptLine(): number {
    return this.line([this.source.document.has('systemFile') ? 'systemFile' : 'system']);
  }

  /** A path that is not in the file is placed at the nearest value that is. A program has all its steps in one. */
  line(path: Path): number {
    const isInProgram = this.agent?.program && !this.source.document.hasIn(path.slice(0, 1));
    const { key, node } = this.source.find(isInProgram ? ['program'] : path);
    return this.lineOf(key ?? node);
  }

  private exact(path: Path): { key?: Node; node?: Node } {
    return this.source.document.hasIn(path) ? this.source.find(path) : {};
  }

  /** A block's range takes in the comments and the space that follow it. */
  private endOf(node: Node): number {
    const last = isMap(node) && !node.flow ? (node.items.at(-1)?.value as Node | undefined) : undefined;
    return last ? this.endOf(last) : (node.range?.[1] ?? 0);
  }

  private lineOf(node: Node | undefined): number {
    const offset = node?.range?.[0] ?? 0;
    return this.lineStarts.findLastIndex((start) => start <= offset) + 1;
  }
}
