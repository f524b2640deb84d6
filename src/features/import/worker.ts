import '../../base/workers/worker-language';
import { BadFile, type Problem } from '../../base/problems';
import { serve } from '../../base/workers/worker-server';
import { type HistorySource, textOfSource } from './history-source';
import { type History, readHistory } from './read-history';

/** Each event is JSON text, so that the other thread can take them one at a time. */
type SentHistory = Omit<History, 'events'> & { events: string[] };

const handlers = {
  async read({
    source,
    file,
  }: {
    source: HistorySource;
    file: string;
  }): Promise<SentHistory | { problems: Problem[] }> {
    try {
      const history = readHistory(await textOfSource(source), file);
      return { ...history, events: history.events.map((event) => JSON.stringify(event)) };
    } catch (error) {
      if (error instanceof BadFile) return { problems: error.problems };
      throw error;
    }
  },
};

export type ImportApi = typeof handlers;

serve(handlers);
