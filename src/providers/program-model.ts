import { t } from '../base/l10n';
import type { Provider } from '../core/ports/model';
import { failure } from './shared/failure';

/** The model that a launched program asks by itself. Only the program has its address and its key. */
export const programsModel: Provider = {
  obstacle: async () => undefined,
  wire: () => ({}),
  call: async () => ({
    failure: failure('wrong_model', t`Only a launched program can ask its own model. Choose another model.`),
  }),
  dispose: async () => undefined,
};
