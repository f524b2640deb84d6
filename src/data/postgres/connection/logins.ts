import type { Login } from '../../../core/ports/database-logins';
import { type Address, serverOf } from './address';
import { targetsOf } from './resolve';
import { Session } from './session';

export function lacksPassword({ password, passfile }: Address): boolean {
  return !password && !passfile;
}

/** It names every place that the password would go to, so that no edit of the address can send it to another. */
export function passwordKeyOf(address: Address): string {
  const servers = targetsOf(address).map((target) => {
    const server = serverOf({ ...target, host: target.host?.replace(/[%@()]/g, escaped) ?? '' });
    return target.hostaddr ? `${server}(${target.hostaddr})` : server;
  });
  return `password:${address.user}@${servers.join()}`;
}

function escaped(character: string): string {
  return `%${character.charCodeAt(0).toString(16)}`;
}

export function passwordLogin(address: Address): Login {
  const key = passwordKeyOf(address);
  return {
    kind: 'password',
    about: key.slice('password:'.length),
    key,
    try: (password) => tryLogin({ ...address, password }).then(() => undefined),
  };
}

export async function tryLogin(address: Address): Promise<void> {
  await (await Session.open(address)).close();
}
