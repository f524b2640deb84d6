// No model: it looks up the routine that a question names, then repeats the result. Each request is logged.
const { appendFileSync } = require('node:fs');
const vscode = require('vscode');

const model = {
  id: 'scripted-coach',
  name: 'Scripted coach',
  family: 'coach',
  version: '1',
  maxInputTokens: 8000,
  maxOutputTokens: 1000,
  capabilities: { toolCalling: true },
};

function plain(part) {
  if (part instanceof vscode.LanguageModelTextPart) return { text: part.value };
  if (part instanceof vscode.LanguageModelToolCallPart) return { call: part.callId, input: part.input };
  return { result: part.callId, text: part.content.map(({ value }) => value).join('') };
}

async function respond(_model, messages, { tools = [] }, progress) {
  const seen = messages.map(({ role, content }) => ({
    role: vscode.LanguageModelChatMessageRole[role],
    content: content.map(plain),
  }));
  const request = { messages: seen, tools: tools.map(({ name }) => name) };
  appendFileSync(process.env.SCRIPTED_MODEL_LOG, `${JSON.stringify(request)}\n`);
  const last = seen.at(-1).content.at(-1);
  if (last.result) {
    progress.report(new vscode.LanguageModelTextPart(`Scripted: ${last.text}`));
    return progress.report(vscode.LanguageModelDataPart.json({ prompt_tokens: 321, completion_tokens: 12 }, 'usage'));
  }
  const [routine] = /R\d{3}/.exec(last.text) ?? [];
  if (!routine) throw vscode.LanguageModelError.Blocked('The script knows only routines');
  progress.report(
    new vscode.LanguageModelToolCallPart(`call_${seen.length}`, 'consultar_rutina', { rutina_id: routine }),
  );
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider('scripted', {
      provideLanguageModelChatInformation: () => [model],
      provideLanguageModelChatResponse: respond,
      provideTokenCount: async (_model, text) => Math.ceil(text.length / 4),
    }),
  );
};
