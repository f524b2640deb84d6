import type { JsonObject } from '../../core/json';
import type { ResultView, Tone } from '../protocol';

export type TryUpdate =
  | { type: 'tool'; name: string; description?: string; input: JsonObject; rewound: boolean }
  | { type: 'result'; result: ResultView; state: { text: string; tone: Tone } };

export type TryRequest = { type: 'run'; json: string } | { type: 'stop' };
