import type { JSX } from 'preact';

export function SaveCasePage(): JSX.Element {
  return <main />;
}
