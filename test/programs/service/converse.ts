import { createHash, createHmac } from 'node:crypto';
import { converseBody, eventFrame, streamEvents } from '../../support/bedrock-replies';
import { bedrockRefusal } from '../../support/bedrock-rules';
import { type Api, type Entry, type HttpRequest, keys, newId, type Reply, textOf, usage } from './api';

const path = /^\/model\/([^/]+)\/converse(-stream)?$/;
const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');

/** Signature Version 4, which covers the host, the path and the body. */
function isAuthorized({ url, headers, bytes }: HttpRequest): boolean {
  const authorization = /Credential=(\w+)\/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)/;
  const [, keyId, scope, signed, signature] = authorization.exec(headers.authorization ?? '') ?? [];
  if (keyId !== keys.AWS_ACCESS_KEY_ID) return false;
  const values = { host: headers[':authority'], ...headers };
  const lines = signed.split(';').map((name) => `${name}:${String(values[name]).replace(/\s+/g, ' ')}\n`);
  const canonical = [
    'POST',
    url.split('/').map(encodeURIComponent).join('/'),
    '',
    lines.join(''),
    signed,
    sha256(bytes),
  ];
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical.join('\n'))].join('\n');
  const expected = [...scope.split('/'), toSign].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    Buffer.from(`AWS4${keys.AWS_SECRET_ACCESS_KEY}`),
  );
  return expected.toString('hex') === signature;
}

function entriesOf({ role, content }): Entry[] {
  return content.flatMap(({ text, toolUse, toolResult, reasoningContent, cachePoint }) => {
    if (cachePoint) return [];
    if (toolUse) return { call: { id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input } };
    if (toolResult) return { result: textOf(toolResult.content), id: toolResult.toolUseId };
    if (reasoningContent) return { signature: reasoningContent.reasoningText.signature };
    return role === 'user' ? { question: text } : { said: text };
  });
}

const modelReply = ({ thought, text, calls }: Reply) => ({ reasoning: thought, text, calls, usage });
const newCallId = () => newId('call');
const errorNames = { 401: 'UnrecognizedClient', 429: 'Throttling', 500: 'InternalServer' };

export const converse: Api = {
  name: 'Converse',
  path,
  isAuthorized,
  read(body, url) {
    const [, model, stream] = path.exec(url);
    const streams = stream !== undefined;
    const refusal = bedrockRefusal({ modelId: decodeURIComponent(model), ...body }, { streaming: streams });
    if (refusal) throw new Error(refusal);
    return {
      system: textOf(body.system),
      tools: (body.toolConfig?.tools ?? []).flatMap(({ toolSpec }) => toolSpec?.name ?? []),
      entries: body.messages.flatMap(entriesOf),
      streams,
      wantsJson: body.outputConfig?.textFormat?.type === 'json_schema',
    };
  },
  whole: (reply) => converseBody(modelReply(reply), newCallId),
  streamType: 'application/vnd.amazon.eventstream',
  stream: (reply) => streamEvents(modelReply(reply), newCallId).map(eventFrame),
  error: (status, message) => ({
    headers: { 'x-amzn-errortype': `${errorNames[status] ?? 'Validation'}Exception` },
    body: { message },
  }),
};
