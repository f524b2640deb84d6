import type { Tone } from '../../../views/tone';

export type SaveCaseRequest = { type: 'rename' | 'save'; name: string } | { type: 'cancel' | 'openFile' | 'showTests' };

export interface DraftView {
  name: string;
  /** Why the name cannot be used. */
  nameProblem?: string;
  yaml: string;
  data?: { file: string; size: string; isShared: boolean; tables: { name: string; rows: number | null }[] };
  /** The model that replied. Absent when there is no recording. */
  model?: string;
  /** Whether saving also runs the case. */
  willRun: boolean;
  uncarried: string[];
  caution?: string;
  notes: string[];
}

/** A case that has been written, and how its first run went. */
export interface SavedView {
  name: string;
  tone: Tone;
  text: string;
  diff?: string;
}

export interface SaveCaseView {
  file: string;
  /** Absent while it is being worked out. */
  draft?: DraftView;
  isSaving: boolean;
  saved?: SavedView;
}
