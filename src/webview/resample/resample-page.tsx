import type { JSX } from 'preact';

export function ResamplePage(): JSX.Element {
  return <main />;
}
