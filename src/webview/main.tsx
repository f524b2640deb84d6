import { type FunctionComponent, render } from 'preact';
import { ApplyPage } from './apply/apply-page';
import { ChatPage } from './chat/chat-page';
import { DatabasePage } from './database/database-page';
import type { PageName } from './protocol';
import { TryPage } from './try/try-page';

const pages: Record<PageName, FunctionComponent> = {
  chat: ChatPage,
  database: DatabasePage,
  try: TryPage,
  apply: ApplyPage,
};
const Page = pages[document.body.dataset.page as PageName];

render(<Page />, document.body);
