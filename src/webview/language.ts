import { type Translations, useLanguage } from '../core/l10n';

const bundle: Translations = JSON.parse(document.getElementById('translations')?.textContent ?? '{}');
useLanguage(document.documentElement.lang || 'en', bundle);
