import { lookup } from 'node:dns/promises';
import { hostKey, type ServerRoute } from '../../../core/ports/redirection';
import { type Address, isSocketFolder, parseAddress } from '../connection/address';
import { targetsOf } from '../connection/resolve';

type Server = ServerRoute['servers'][number];

export function serversOf(address: Address): Server[] {
  return targetsOf(address).flatMap(({ host = '', hostaddr, port }) =>
    [host, ...(hostaddr ? [hostaddr] : [])].map((each): Server => [hostKey(each), Number(port)]),
  );
}

/** With the numbers that their names stand for, since code may use either. */
export async function serversAndNumbersOf(address: Address): Promise<Server[]> {
  const found = serversOf(address).map(async ([host, port]): Promise<Server[]> => {
    const isName = host !== 'localhost' && !isSocketFolder(host);
    const numbers = isName ? await lookup(host, { all: true }).catch(() => []) : [];
    return [host, ...numbers.map((each) => hostKey(each.address))].map((each) => [each, port]);
  });
  return (await Promise.all(found)).flat();
}

/** Whether a connection string leads to this database, whatever its user and its options. */
export function leadsTo(text: string, servers: Server[], database: string, environment: NodeJS.ProcessEnv): boolean {
  // Options that Spotter would refuse in its own URL do not make it another database.
  const plain = text.replace(/(?<=[?&])(?!(host|hostaddr|port|dbname|user|service)=)[\w.-]+=[^&@]*(&|$)/g, '');
  const places = Object.entries(environment).filter(([name]) => /^PG(HOST|PORT|DATABASE|USER|SERVICE|SYS)/.test(name));
  try {
    const address = parseAddress(plain, { environment: Object.fromEntries(places) });
    const isListed = (server: Server): boolean => servers.some((each) => String(each) === String(server));
    return address.dbname === database && serversOf(address).some(isListed);
  } catch {
    return false;
  }
}
