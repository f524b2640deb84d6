export type LessonRequest =
  | { type: 'turnTo'; step: string }
  /** `link` is the target of a link in the step's text. */
  | { type: 'press'; link: string };

export interface LessonUpdate {
  steps: { id: string; title: string; isDone: boolean }[];
  /** The index of the step that is shown. */
  at: number;
  markdown: string;
}
