import { formatNumber, t } from '../../base/l10n';
import { charactersIn } from '../../base/size';
import { ProviderError } from './failure';

const maxCharacters = 4_000_000;
/** So that a stream of empty pieces ends too. */
const minCharactersPerPiece = 4;

/** Ends a stream that goes on for ever. A watchdog ends only one that falls silent. */
export class ReplyLimit {
  private characters = 0;

  /** Throws `ProviderError` once the reply has passed the limit. */
  count(piece: unknown): void {
    this.characters += Math.max(charactersIn(piece), minCharactersPerPiece);
    if (this.characters <= maxCharacters) return;
    throw new ProviderError(
      'provider_error',
      t`The model's reply passed the limit of ${formatNumber(maxCharacters)} characters, so none of it was used. Set model.maxTokens in the agent file, then retry.`,
    );
  }
}
