import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { messageOf } from '../../../base/errors';
import { currentLanguage } from '../../../base/l10n';
import type { HostMessage, PageMessage, PageName } from '../../webview/protocol';

export interface PageHandlers<Request> {
  /** The page has loaded, and needs its whole state. It loads again each time it has been hidden. */
  onReady(): void;
  /** What it throws goes back to the page as the reason for a refusal. */
  onRequest(request: Request): unknown;
}

/** One of the pages of hosts/webview, in a webview that can load Spotter's own files and nothing else. */
export class WebPage<Request extends { type: string }, Update> {
  constructor(
    private readonly webview: vscode.Webview,
    root: string,
    name: PageName,
    handlers: PageHandlers<Request>,
  ) {
    const dist = vscode.Uri.joinPath(vscode.Uri.file(root), 'dist');
    const url = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
    const nonce = randomUUID();
    const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src data:; img-src data:; base-uri 'none'; form-action 'none'`;
    webview.options = { enableScripts: true, enableForms: false, enableCommandUris: false, localResourceRoots: [dist] };
    webview.onDidReceiveMessage(async ({ ticket, request }: PageMessage<Request>) => {
      try {
        await (request.type === 'ready' ? handlers.onReady() : handlers.onRequest(request as Request));
        this.post({ ticket });
      } catch (error) {
        this.post({ ticket, error: messageOf(error) });
      }
    });
    const { tag, bundle } = currentLanguage();
    // With no "<" in it, no text can end the block.
    const translations = JSON.stringify(bundle).replaceAll('<', '\\u003c');
    webview.html = `<!DOCTYPE html>
<html lang="${tag}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Spotter</title>
<link rel="stylesheet" nonce="${nonce}" href="${url('webview.css')}">
<script type="application/json" id="translations">${translations}</script>
</head>
<body data-page="${name}"><script nonce="${nonce}" src="${url('webview.js')}"></script></body>
</html>`;
  }

  update(update: Update): void {
    this.post({ update });
  }

  private post(notice: HostMessage<Update>): void {
    // A page that has been closed needs no answer.
    this.webview.postMessage(notice).then(undefined, () => undefined);
  }
}

export function spotterIcon(root: string): { light: vscode.Uri; dark: vscode.Uri } {
  const icon = (theme: string): vscode.Uri =>
    vscode.Uri.joinPath(vscode.Uri.file(root), 'media', `spotter-${theme}.svg`);
  return { light: icon('light'), dark: icon('dark') };
}
