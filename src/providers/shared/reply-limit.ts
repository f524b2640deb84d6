import { formatNumber, t } from '../../base/l10n';
import { charactersIn } from '../../base/size';
import { ProviderError } from './failure';

const mostCharacters = 4_000_000;
/** So that a stream of empty pieces ends too. */
const leastPerPiece = 4;

/** Ends a stream that never falls silent, which no watchdog would. */
export class ReplyLimit {
  private characters = 0;

  /** Throws `ProviderError` once the pieces are too much. */
  count(piece: unknown): void {
    this.characters += Math.max(charactersIn(piece), leastPerPiece);
    if (this.characters <= mostCharacters) return;
    throw new ProviderError(
      'provider_error',
      t`The model's reply passed the limit of ${formatNumber(mostCharacters)} characters, so none of it was used. Set model.maxTokens in the agent file, then retry.`,
    );
  }
}
