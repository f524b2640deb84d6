import type { Family } from './families';
import type { CachePoint, WireMessage, WireRequest } from './wire-types';

/** Marks the tools, the system prompt and two user messages, which makes the four points that Bedrock allows. */
export function withCachePoints(request: WireRequest, places: Family['cachePoints']): WireRequest {
  const { system, messages, toolConfig } = request;
  // The last point writes the cache. The one before is where the previous call wrote it: Bedrock looks back only about
  // 20 blocks for a match, and one round of parallel calls can add more than that.
  const marked = messages.filter((message) => takesPoint(message, places)).slice(-2);
  return {
    ...request,
    ...(system && places.includes('system') && { system: withPoint(system) }),
    messages: messages.map((message) =>
      marked.includes(message) ? { ...message, content: withPoint(message.content) } : message,
    ),
    ...(toolConfig &&
      places.includes('tools') && { toolConfig: { ...toolConfig, tools: withPoint(toolConfig.tools) } }),
  };
}

function takesPoint({ role, content }: WireMessage, places: Family['cachePoints']): boolean {
  return role === 'user' && places.includes(content.some((block) => 'toolResult' in block) ? 'results' : 'prompts');
}

function withPoint<T>(list: T[]): (T | CachePoint)[] {
  return [...list, { cachePoint: { type: 'default' } }];
}
