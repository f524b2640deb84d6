import { isPostgresUrl } from '../../../base/server-url';
import type { PortableRequest, PortableSql, SourceMarks } from '../../../core/ports/portable-sql';
import type { OpenState } from '../branch/states';
import { leadsTo, serversAndNumbersOf } from '../checkout/same-database';
import type { Address } from '../connection/address';
import { queryRules } from './query-rules';
import { portableStatement } from './statement';

/** It prepares statements and reads the catalogs, and runs nothing. */
export async function portableSql(
  open: OpenState,
  request: PortableRequest,
  address: Address | undefined,
): Promise<PortableSql> {
  // Compiling a query over the catalogs takes far longer than running it.
  await open.session.batch('SET LOCAL jit = off');
  const found: PortableSql = { statements: [], queries: {}, isLive: open.isLive };
  for (const statement of request.statements) found.statements.push(await portableStatement(open.session, statement));
  for (const [tool, withheld] of Object.entries(request.queries))
    found.queries[tool] = await queryRules(open, withheld);
  return { ...found, source: address && (await marksOf(address)) };
}

async function marksOf(address: Address): Promise<SourceMarks> {
  const { host = '', user = '', password, dbname = '' } = address;
  const servers = await serversAndNumbersOf(address);
  const isSource = (text: string): boolean => leadsTo(text, servers, dbname, process.env);
  const swap: SourceMarks['swap'] = (text, replacement) => {
    if (!isPostgresUrl(text) && /(^|\s)dbname\s*=/.test(text) && isSource(text)) return replacement;
    return text.replace(/postgres(?:ql)?(\+\w+)?:\/\/[^\s"'`]+/gi, (url, driver?: string) =>
      isSource(url) ? (driver ? `postgresql${driver}://` : '') + replacement : url,
    );
  };
  return { swap, host, user, password };
}
