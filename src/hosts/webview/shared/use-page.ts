import { useCallback, useState } from 'preact/hooks';
import { post, remember, useHost } from './host';

/** Each update holds the whole page. `problem` says why there is nothing to show. */
export interface PageUpdate<View> {
  title: string;
  subject: object;
  view?: View;
  problem?: string;
}

export interface PageState<View, Request> extends Partial<PageUpdate<View>> {
  /** Why the last request was refused, until the page next changes. */
  refusal?: string;
  send(request: Request): Promise<void>;
}

/** Follows the host, and stores the page's subject, from which it is restored after a reload. */
export function usePage<View, Request>(): PageState<View, Request> {
  const [update, setUpdate] = useState<PageUpdate<View>>();
  const [refusal, setRefusal] = useState<string>();
  useHost<PageUpdate<View>>(
    useCallback((next) => {
      remember('subject', next.subject);
      setUpdate(next);
      setRefusal(undefined);
    }, []),
  );
  const send = async (request: Request): Promise<void> => {
    setRefusal(undefined);
    const reason = await post<Request>(request);
    if (reason) setRefusal(reason);
  };
  return { ...update, refusal, send };
}
