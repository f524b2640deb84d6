import { isObject, type Json, type JsonObject } from '../../../base/json';

/* A program can send anything, so a field of the wrong type is read as an empty one. */

export function stringIn(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

export function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Content is a list of parts, or a string that stands for one part of text. */
export function partsIn(content: Json | undefined): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : objectsIn(content);
}

export function textsIn(content: Json | undefined): string[] {
  return partsIn(content).map(({ text }) => stringIn(text));
}
