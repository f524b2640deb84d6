import * as vscode from 'vscode';
import { type Json, parseJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { ChatModel, ReplyPart } from '../../../providers/vscode/chat-model';
import type { WireMessage, WirePart, WireRequest } from '../../../providers/vscode/wire';

const justification = t`Spotter sends the prompt, tools and conversation of the agent that you run.`;
/** Absent from the oldest editor that Spotter runs in. */
const dataPart = (): (new (data: Uint8Array, mimeType: string) => vscode.LanguageModelInputPart) | undefined =>
  Reflect.get(vscode, 'LanguageModelDataPart');

/** The models of `vscode.lm`, as the `vscode` provider uses them. */
export async function listChatModels(access: vscode.LanguageModelAccessInformation): Promise<ChatModel[]> {
  return (await vscode.lm.selectChatModels()).map((model) => ({
    id: model.id,
    vendor: model.vendor,
    family: model.family,
    name: model.name,
    maxInputTokens: model.maxInputTokens,
    takesImages: takesImages(model),
    needsConsent: () => access.canSendRequest(model) !== true,
    send: (request, signal) => send(model, request, signal),
    countTokens: async (text) => model.countTokens(text),
  }));
}

/** The editor reports `capabilities`, although its stable types leave them out. */
function takesImages(model: vscode.LanguageModelChat & { capabilities?: { supportsImageToText?: boolean } }): boolean {
  return model.capabilities?.supportsImageToText === true && dataPart() !== undefined;
}

async function send(
  model: vscode.LanguageModelChat,
  { messages, tools, toolMode }: WireRequest,
  signal: AbortSignal,
): Promise<AsyncIterable<ReplyPart | undefined>> {
  const cancellation = new vscode.CancellationTokenSource();
  signal.addEventListener('abort', () => cancellation.cancel(), { once: true });
  const modes = { auto: vscode.LanguageModelChatToolMode.Auto, required: vscode.LanguageModelChatToolMode.Required };
  const options = { justification, ...(tools && toolMode && { tools, toolMode: modes[toolMode] }) };
  return replyParts((await model.sendRequest(messages.map(chatMessage), options, cancellation.token)).stream);
}

async function* replyParts(stream: AsyncIterable<unknown>): AsyncIterable<ReplyPart | undefined> {
  for await (const part of stream) {
    if (part instanceof vscode.LanguageModelTextPart) yield { type: 'text', value: part.value };
    else if (part instanceof vscode.LanguageModelToolCallPart) {
      yield { type: 'toolCall', callId: part.callId, name: part.name, input: (part.input ?? {}) as Json };
    } else yield usageIn(part);
  }
}

/** Known by its shape, since the oldest editor that Spotter runs in has no class for data. */
function usageIn(part: unknown): ReplyPart | undefined {
  const { mimeType, data } = Object(part) as { mimeType?: string; data?: Uint8Array };
  return mimeType === 'usage' ? { type: 'usage', usage: parseJson(new TextDecoder().decode(data)) } : undefined;
}

function chatMessage({ role, content }: WireMessage): vscode.LanguageModelChatMessage {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  return new vscode.LanguageModelChatMessage(role === 'user' ? User : Assistant, content.map(inputPart));
}

function inputPart(part: WirePart): vscode.LanguageModelInputPart {
  switch (part.type) {
    case 'text':
      return new vscode.LanguageModelTextPart(part.value);
    case 'image': {
      const DataPart = dataPart();
      if (!DataPart) throw new Error('This editor takes no images.');
      return new DataPart(Buffer.from(part.data, 'base64'), part.mimeType);
    }
    case 'toolCall':
      return new vscode.LanguageModelToolCallPart(part.callId, part.name, part.input as object);
    case 'toolResult':
      return new vscode.LanguageModelToolResultPart(
        part.callId,
        part.content.map((text) => new vscode.LanguageModelTextPart(text)),
      );
  }
}
