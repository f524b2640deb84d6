import * as vscode from 'vscode';
import { useLanguage } from '../../base/l10n';

// In a language that has no bundle, numbers and dates stay English along with the words.
const { bundle } = vscode.l10n;
if (bundle && Object.keys(bundle).length > 0) useLanguage(vscode.env.language, bundle);
