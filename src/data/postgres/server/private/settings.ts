import type { KeeperTask } from './keeper-note';

/**
 * `fsync` is on for a server that is kept: without it a power cut could leave a copy that gives wrong rows and no error.
 * Copies are quick to fill all the same, since their commits do not wait for the disk.
 */
export const settings = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  // Any crash then ends the server, and there is one way back: the next step starts it.
  restart_after_crash: 'off',

  wal_level: 'minimal',
  max_wal_senders: 0,
  min_wal_size: '8MB',
  max_wal_size: '256MB',
  shared_buffers: '64MB',
  maintenance_work_mem: '128MB',
  // A container has little room in /dev/shm, and a killed server would leave its files there.
  dynamic_shared_memory_type: 'mmap',
  max_connections: 100,
  // Dumping or restoring a database locks all its tables and indexes at once.
  max_locks_per_transaction: 512,
  jit: 'off',

  // With these, a query that has no ORDER BY could give its rows in another order on a rerun.
  max_parallel_workers_per_gather: 0,
  synchronize_seqscans: 'off',

  // The log is only read for why a start failed. Errors and their details can quote rows.
  lc_messages: 'C',
  log_min_messages: 'log',
  log_min_error_statement: 'panic',
  log_error_verbosity: 'terse',
  log_checkpoints: 'off',
  log_line_prefix: '',
};

export const adminRole = 'spotter_admin';

export const initdbOptions = ({ major, isTemporary }: KeeperTask): string[] => [
  `--username=${adminRole}`,
  '--auth=scram-sha-256',
  '--encoding=UTF8',
  '--locale=C',
  '--wal-segsize=4',
  // With checksums, the default since 18, the first read of a new copy writes all of it to the log again.
  ...(major >= 18 ? ['--no-data-checksums'] : []),
  ...(isTemporary ? ['--no-sync'] : []),
];

/** Only what programs need in order to load. The user's PG* variables and secrets stay out. */
export function serverEnvironment(): Record<string, string> {
  const kept = /^(PATH|(DY)?LD_LIBRARY_PATH|LOCPATH|LOCALE_ARCHIVE|SystemRoot|ComSpec|TMPDIR|TEMP|TMP)$/i;
  const own = Object.entries(process.env).filter(([name]) => kept.test(name));
  return { ...Object.fromEntries(own), LC_ALL: 'C', TZ: 'UTC' };
}
