import { readTextFile } from '../../base/files/text-file';
import { t } from '../../base/l10n';
import { maxImportBytes } from './limits';

/** A saved file is named, not read, since decoding a long one and copying it to a worker would hold the editor. */
export type HistorySource = { text: string } | { path: string };

export async function textOfSource(source: HistorySource): Promise<string> {
  return 'text' in source ? source.text : readTextFile(source.path, t`history`, maxImportBytes);
}
