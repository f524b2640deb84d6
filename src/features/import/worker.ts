import { BadFile, type Problem } from '../../base/problems';
import { serveThread } from '../../base/workers/server';
import { type HistorySource, textOfSource } from './history-source';
import { type History, readHistory } from './read-history';

const handlers = {
  async read({ source, file }: { source: HistorySource; file: string }): Promise<History | { problems: Problem[] }> {
    try {
      return readHistory(await textOfSource(source), file);
    } catch (error) {
      if (error instanceof BadFile) return { problems: error.problems };
      throw error;
    }
  },
};

export type ImportApi = typeof handlers;

serveThread(handlers);
