/** Outlives Spotter, to drop a temporary folder's databases. The system closes its input however Spotter dies. */
import { readMessages } from '../../../../base/processes/message-lines';
import { Session } from '../../connection/session';
import { attend } from '../link';
import { dropAllUnder } from './abandoned';
import type { CleanerTask } from './temporary';

const checkMs = 10_000;
const inputClosed = new Promise((resolve) => process.stdin.once('close', resolve));

async function serve({ admin, prefix }: CleanerTask): Promise<void> {
  let session: Session | undefined;
  const hold = async (): Promise<Session> => {
    if (session?.isOpen) return session;
    session = await Session.open(admin);
    await attend(session, prefix);
    return session;
  };
  await hold();
  process.stdout.on('error', () => undefined).write('holding');
  const timer = setInterval(() => hold().catch(() => undefined), checkMs);
  await inputClosed;
  clearInterval(timer);
  await dropAllUnder(await hold(), prefix);
}

readMessages(process.stdin, { onMessage: (task) => void serve(task as CleanerTask).finally(() => process.exit()) });
