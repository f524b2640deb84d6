import type * as vscode from 'vscode';

/** A webview does not say when it is closed, so nothing here may keep it alive. */
const pages = new Set<WeakRef<vscode.Webview>>();
let lastEcho = 0;

/** For a webview whose page sends each `{ echo }` back, with `hasKeyboard`. */
export function addEchoingPage(webview: vscode.Webview): void {
  pages.add(new WeakRef(webview));
}

/** Whether a page has the keyboard, once it has dealt with all that the editor has sent it so far. */
export function isKeyboardInPage(): Promise<boolean> {
  for (const page of pages) if (!page.deref()) pages.delete(page);
  const answers = [...pages].flatMap((page) => page.deref() ?? []).map(hasKeyboard);
  return new Promise((resolve) => {
    // A page that is still loading must not hold up another's yes.
    void Promise.all(answers.map(async (answer) => (await answer) && resolve(true))).then(() => resolve(false));
  });
}

function hasKeyboard(webview: vscode.Webview): Promise<boolean> {
  const echo = ++lastEcho;
  let listener: vscode.Disposable | undefined;
  return new Promise<boolean>((resolve) => {
    listener = webview.onDidReceiveMessage((message: { echo?: number; hasKeyboard?: boolean }) => {
      if (message.echo === echo) resolve(message.hasKeyboard === true);
    });
    // A page that is hidden or closed gets no message.
    webview.postMessage({ echo }).then(
      (isSent) => isSent || resolve(false),
      () => resolve(false),
    );
  }).finally(() => listener?.dispose());
}
