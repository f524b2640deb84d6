import type { Connection, Submittable } from 'pg';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Text } from '../values';

/** One statement of an exchange. With no `text` it goes on with the rows that the last one left unread. */
export interface Request {
  text?: string;
  values?: Text[];
  /** Each parameter's type, or 0 for the server to infer it. */
  types?: number[];
  /** The statement is prepared, and not run. */
  describeOnly?: boolean;
  /** The server stops after this many rows, and keeps its cursor. */
  limit?: number;
  /** Takes the rows as they arrive. Without it they are dropped. */
  onRow?(row: Text[], fields: Reply['fields']): void;
}

export interface Reply {
  /** Such as `INSERT 0 2`. Absent when the statement has not run to its end. */
  tag?: string;
  fields: { name: string; type: number }[];
  parameterTypes: number[];
}

/** A row is held whole, and one of a gigabyte would end the process. It is the `cause` of a lost connection. */
export class RowTooLarge extends UserError {}
const maxRowMegabytes = 128;

/** `pg`'s own types want numbers as text. */
interface Wire extends Pick<Connection, 'stream' | 'sync' | 'on' | 'off'> {
  parse(message: { text: string; types?: number[] }): void;
  bind(message: { values?: Text[] }): void;
  describe(message: { type: 'S' | 'P' }): void;
  execute(message: { rows?: number }): void;
}

/**
 * Several statements in one round trip. After one that fails the server skips the rest, so none can run without the
 * BEGIN before it. `pg`'s own queries can neither do that, nor stop at a row, nor tell the types of parameters.
 */
export class Exchange implements Submittable {
  readonly replies: Promise<Reply[]>;
  private readonly received: Reply[];
  private at = 0;
  private bytesOfRow = 0;
  private settle: (error?: Error) => void = () => undefined;
  private stopListening = (): void => undefined;

  constructor(private readonly requests: Request[]) {
    this.received = requests.map(() => ({ fields: [], parameterTypes: [] }));
    this.replies = new Promise((resolve, reject) => {
      this.settle = (error) => {
        this.stopListening();
        if (error) reject(error);
        else resolve(this.received);
      };
    });
  }

  submit(connection: Connection): void {
    const wire = connection as unknown as Wire;
    const onTypes = ({ dataTypeIDs }: { dataTypeIDs: number[] }): void => this.note({ parameterTypes: dataTypeIDs });
    const onNoData = (): void => this.handleRowDescription({ fields: [] });
    wire.on('parameterDescription', onTypes).on('noData', onNoData);
    const onBytes = ({ length }: Buffer): void => {
      this.bytesOfRow += length;
      if (this.bytesOfRow <= maxRowMegabytes * 2 ** 20) return;
      wire.stream.destroy(
        new RowTooLarge(
          () => t`One row is larger than ${maxRowMegabytes} MB. Select fewer columns, or a part of the value.`,
        ),
      );
    };
    wire.stream.on('data', onBytes);
    this.stopListening = () => {
      wire.off('parameterDescription', onTypes).off('noData', onNoData);
      wire.stream.off('data', onBytes);
    };
    wire.stream.cork();
    for (const { text, values, types, describeOnly, limit, onRow } of this.requests) {
      if (text !== undefined) wire.parse({ text, types });
      if (text !== undefined && !describeOnly) wire.bind({ values });
      if (describeOnly || onRow) wire.describe({ type: describeOnly ? 'S' : 'P' });
      if (!describeOnly) wire.execute({ rows: limit });
    }
    wire.sync();
    wire.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: { name: string; dataTypeID: number }[] }): void {
    this.note({ fields: fields.map(({ name, dataTypeID }) => ({ name, type: dataTypeID })) });
    if (this.requests[this.at]?.describeOnly) this.at++;
  }

  handleDataRow({ fields: row }: { fields: Text[] }): void {
    this.bytesOfRow = 0;
    this.requests[this.at]?.onRow?.(row, this.received[this.at]?.fields ?? []);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.note({ tag: text });
    this.at++;
  }

  handleEmptyQuery(): void {
    this.handleCommandComplete({ text: '' });
  }

  handlePortalSuspended(): void {
    this.at++;
  }

  handleError(error: Error): void {
    this.settle(error);
  }

  handleReadyForQuery(): void {
    this.settle();
  }

  private note(part: Partial<Reply>): void {
    Object.assign(this.received[this.at] ?? {}, part);
  }
}
