import * as vscode from 'vscode';

/** Shows a prompt until `accept` has an answer, or the user backs out. */
export function ask<Answer>(
  prompt: vscode.InputBox | vscode.QuickPick<vscode.QuickPickItem>,
  { ignoreFocusOut = false }: { ignoreFocusOut?: boolean },
  accept: () => Answer | undefined | Promise<Answer | undefined>,
): Promise<Answer | undefined> {
  return new Promise<Answer | undefined>((resolve, reject) => {
    prompt.onDidAccept(() => {
      (async () => accept())().then((answer) => answer !== undefined && resolve(answer), reject);
    });
    prompt.onDidHide(() => resolve(undefined));
    prompt.ignoreFocusOut = ignoreFocusOut;
    prompt.show();
  }).finally(() => {
    // A prompt that follows at once takes this one's place, and no key goes to the chat in between.
    setImmediate(() => prompt.dispose());
  });
}

type PickOptions = Omit<vscode.QuickPickOptions, 'canPickMany' | 'onDidSelectItem'>;

export async function showQuickPick<Choice extends string | vscode.QuickPickItem>(
  choices: readonly Choice[] | Thenable<readonly Choice[]>,
  { placeHolder: placeholder, ...options }: PickOptions = {},
): Promise<Choice | undefined> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { choice: Choice }>();
  Object.assign(pick, options, { placeholder, busy: true });
  const list = (all: readonly Choice[]): void => {
    pick.items = all.map((choice) => ({ ...itemOf(choice), choice }));
    pick.busy = false;
  };
  // Rows that are known come with the prompt, so that an Enter finds them.
  const listed = 'then' in choices ? Promise.resolve(choices).then(list) : Promise.resolve(list(choices));
  const answer = ask(pick, options, () => pick.selectedItems[0]?.choice);
  const failed = listed.catch((error: unknown) => {
    pick.hide();
    throw error;
  });
  return Promise.race([answer, failed.then(() => answer)]);
}

function itemOf(choice: string | vscode.QuickPickItem): vscode.QuickPickItem {
  return typeof choice === 'string' ? { label: choice } : choice;
}

interface InputOptions extends Pick<vscode.InputBoxOptions, 'title' | 'prompt' | 'value'> {
  validateInput?(text: string): string | undefined | Promise<string | undefined>;
}

export function showInputBox({ validateInput, ...options }: InputOptions): Promise<string | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), options);
  const isValid = async (text: string): Promise<boolean> => {
    const problem = await validateInput?.(text);
    if (text === box.value) box.validationMessage = problem;
    return !problem;
  };
  box.onDidChangeValue(isValid);
  return ask(box, {}, async () => {
    const text = box.value;
    return (await isValid(text)) ? text : undefined;
  });
}
