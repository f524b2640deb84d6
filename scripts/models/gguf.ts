/** A writer for the part of GGUF version 3 that these models need. */

export type Value =
  | { uint32: number }
  | { float32: number }
  | { boolean: boolean }
  | { string: string }
  | { strings: string[] }
  | { int32s: number[] };

export interface Tensor {
  name: string;
  /** Outermost first, as in safetensors. */
  shape: number[];
  /** Called when its turn comes to be written, so that only one is in memory. */
  values(): Float32Array;
}

const valueTypes = { uint32: 4, int32: 5, float32: 6, boolean: 7, string: 8, array: 9 };
const tensorTypes = { f32: 0, q8_0: 8 };
const alignment = 32;
const blockSize = 32;

/** Matrices are stored as Q8_0, like the models that users get; vectors stay in full precision. */
export function* encodeGguf(metadata: Record<string, Value>, tensors: Tensor[]): Generator<Buffer> {
  const descriptions: Buffer[] = [];
  let offset = 0;
  for (const { name, shape } of tensors) {
    const isMatrix = shape.length > 1;
    const type = uint32(isMatrix ? tensorTypes.q8_0 : tensorTypes.f32);
    descriptions.push(
      Buffer.concat([text(name), uint32(shape.length), ...shape.toReversed().map(uint64), type, uint64(offset)]),
    );
    const count = shape.reduce((product, length) => product * length);
    offset += aligned(isMatrix ? (count / blockSize) * (2 + blockSize) : count * 4);
  }
  const entries = Object.entries(metadata).map(([key, value]) => Buffer.concat([text(key), ...encodeValue(value)]));
  const counts = [uint64(descriptions.length), uint64(entries.length)];
  yield padded(Buffer.concat([Buffer.from('GGUF'), uint32(3), ...counts, ...entries, ...descriptions]));
  for (const { shape, values } of tensors)
    yield padded(shape.length > 1 ? quantize(values()) : Buffer.from(values().buffer));
}

function encodeValue(value: Value): Buffer[] {
  if ('uint32' in value) return [uint32(valueTypes.uint32), uint32(value.uint32)];
  if ('float32' in value) return [uint32(valueTypes.float32), Buffer.from(Float32Array.of(value.float32).buffer)];
  if ('boolean' in value) return [uint32(valueTypes.boolean), Buffer.of(Number(value.boolean))];
  if ('string' in value) return [uint32(valueTypes.string), text(value.string)];
  const [type, items] =
    'strings' in value ? [valueTypes.string, value.strings.map(text)] : [valueTypes.int32, value.int32s.map(uint32)];
  return [uint32(valueTypes.array), uint32(type), uint64(items.length), Buffer.concat(items)];
}

/** Each block is a half-precision scale and 32 signed bytes. */
function quantize(values: Float32Array): Buffer {
  const bytes = Buffer.alloc((values.length / blockSize) * (2 + blockSize));
  for (let start = 0, at = 0; start < values.length; start += blockSize) {
    let largest = 0;
    for (let index = start; index < start + blockSize; index++)
      largest = Math.max(largest, Math.abs(values[index] ?? 0));
    // In single precision, and with halves rounded away from zero, as llama.cpp does.
    const scale = Math.fround(largest / 127);
    const inverse = scale && Math.fround(1 / scale);
    at = bytes.writeUInt16LE(halfPrecision(scale), at);
    for (let index = start; index < start + blockSize; index++) {
      const scaled = Math.fround((values[index] ?? 0) * inverse);
      bytes[at++] = Math.trunc(scaled + (scaled < 0 ? -0.5 : 0.5));
    }
  }
  return bytes;
}

/** For a value that is neither negative nor too large, which a scale never is. */
function halfPrecision(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  return (exponent + 14) * 1024 + Math.round((value / 2 ** exponent) * 1024);
}

function aligned(length: number): number {
  return Math.ceil(length / alignment) * alignment;
}

function padded(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], aligned(bytes.length));
}

function text(value: string): Buffer {
  return Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
}

function uint32(value: number): Buffer {
  return Buffer.from(Uint32Array.of(value).buffer);
}

function uint64(value: number): Buffer {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}
