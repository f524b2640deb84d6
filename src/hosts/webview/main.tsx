// First, since other modules build labels as they load.
import './language';
import { type FunctionComponent, render } from 'preact';
import { ApplyPage } from './apply/apply-page';
import { ChatPage } from './chat/chat-page';
import { ComparePage } from './compare/compare-page';
import { DatabasePage } from './database/database-page';
import { LessonPage } from './lesson/lesson-page';
import type { PageName } from './protocol';
import { ResamplePage } from './resample/resample-page';
import { SaveCasePage } from './save-case/save-case-page';
import { ignoreLateFocus, keepKeyboardInClickedField } from './shared/keep-keyboard';
import { TryPage } from './try/try-page';

const pages: Record<PageName, FunctionComponent> = {
  chat: ChatPage,
  database: DatabasePage,
  try: TryPage,
  apply: ApplyPage,
  compare: ComparePage,
  resample: ResamplePage,
  saveCase: SaveCasePage,
  lesson: LessonPage,
};
const Page = pages[document.body.dataset.page as PageName];

ignoreLateFocus();
keepKeyboardInClickedField();
render(<Page />, document.body);
