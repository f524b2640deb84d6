/**
 * How many of these bytes are whole events, which filler or an error can follow. A JSON body has none, and a program
 * could do nothing with part of one.
 */
export function wholeEventsLength(bytes: Buffer, contentType: string): number {
  if (contentType.includes('event-stream')) {
    const ends = ['\n\n', '\n\r\n', '\r\r'].map((end) =>
      bytes.includes(end) ? bytes.lastIndexOf(end) + end.length : 0,
    );
    return Math.max(...ends);
  }
  if (!contentType.includes('amazon.eventstream')) return 0;
  let length = 0;
  // Each frame begins with its size.
  while (length + 4 <= bytes.length) {
    const size = bytes.readUInt32BE(length);
    if (size === 0 || length + size > bytes.length) break;
    length += size;
  }
  return length;
}

export function isEventStream(contentType: string): boolean {
  return /event-?stream/.test(contentType);
}
