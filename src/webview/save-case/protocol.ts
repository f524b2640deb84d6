import type { Tone } from '../protocol';

export type SaveCaseRequest = { type: 'rename' | 'save'; name: string } | { type: 'cancel' | 'openFile' | 'showTests' };

export interface DraftView {
  name: string;
  /** Why the name cannot be used. */
  nameProblem?: string;
  yaml: string;
  data?: { file: string; size: string; isShared: boolean; tables: { name: string; rows: number | null }[] };
  /** The model that replied. Absent when there is no recording. */
  model?: string;
  uncarried: string[];
  caution?: string;
  notes: string[];
}

export interface SaveCaseUpdate {
  file: string;
  /** Absent while it is being worked out, and when that failed. */
  draft?: DraftView;
  error?: string;
  isSaving?: boolean;
  done?: { tone: Tone; text: string; diff?: string };
}
