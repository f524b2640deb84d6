import type * as vscode from 'vscode';

/** A webview does not say when it is closed, so nothing here may keep it alive. */
const pages = new Set<WeakRef<vscode.Webview>>();
let lastEcho = 0;

/** For a webview whose page sends each `{ echo }` back. */
export function addEchoingPage(webview: vscode.Webview): void {
  pages.add(new WeakRef(webview));
}

/** One promise for each page, which resolves once the page has dealt with all that the editor has sent it so far. */
export function pageEchoes(): Promise<void>[] {
  for (const page of pages) if (!page.deref()) pages.delete(page);
  return [...pages].flatMap((page) => page.deref() ?? []).map(echoOf);
}

async function echoOf(webview: vscode.Webview): Promise<void> {
  const echo = ++lastEcho;
  let listener: vscode.Disposable | undefined;
  await new Promise<void>((resolve) => {
    listener = webview.onDidReceiveMessage((message: { echo?: number }) => message.echo === echo && resolve());
    // A page that is hidden or closed gets no message.
    webview.postMessage({ echo }).then(
      (isSent) => isSent || resolve(),
      () => resolve(),
    );
  });
  listener?.dispose();
}
