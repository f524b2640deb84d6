import { type Translations, useLanguage } from '../../base/l10n';

const bundle: Translations = JSON.parse(document.getElementById('translations')?.textContent ?? '{}');
useLanguage(document.documentElement.lang || 'en', bundle);
