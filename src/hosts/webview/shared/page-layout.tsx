import type { ComponentChildren, JSX, RefObject } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Banner, Icon } from './controls';

interface PageLayoutProps {
  heading: ComponentChildren;
  /** What the page is about. */
  about?: ComponentChildren;
  /** The inputs that produce a result. They do not move when the result appears. */
  form?: ComponentChildren;
  refusal?: string;
  /** The result in a few words, which a screen reader announces. */
  verdict?: ComponentChildren;
  result?: ComponentChildren;
  actions?: ComponentChildren;
  isWide?: boolean;
  /** The details. */
  children?: ComponentChildren;
}

/** The layout of Try, Apply, Compare, Resample and Save as Test. */
export function PageLayout(props: PageLayoutProps): JSX.Element {
  const { heading, about, form, refusal, verdict, result, actions, isWide, children } = props;
  return (
    <main class={isWide ? 'sheet wide' : 'sheet'}>
      <header>
        <h1>{heading}</h1>
        {about}
      </header>
      {form && <div class="stack">{form}</div>}
      {refusal && <Banner tone="error">{refusal}</Banner>}
      <div role="status">{verdict}</div>
      {result && <div class="stack sheet-result">{result}</div>}
      {actions && <div class="buttons">{actions}</div>}
      {children}
    </main>
  );
}

/** A page with no view: blank while it loads, or the problem that prevents a view. */
export function EmptyPage({ title, problem }: { title?: string; problem?: string }): JSX.Element | null {
  return problem ? <PageLayout heading={title} refusal={problem} /> : null;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="stack sheet-section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Busy({ children }: { children: string }): JSX.Element {
  return (
    <p class="state muted">
      <Icon name="loading" spin />
      {children}
    </p>
  );
}

/** Focuses a form's first field, if the page has focus and none of its controls does. */
export function useFirstField<Form extends HTMLElement>(): RefObject<Form> {
  const form = useRef<Form>(null);
  useEffect(() => {
    const enter = (): void => {
      if (document.hasFocus() && document.activeElement === document.body)
        form.current?.querySelector<HTMLElement>('input, select, textarea, button')?.focus({ preventScroll: true });
    };
    enter();
    window.addEventListener('focus', enter, { once: true });
    return () => window.removeEventListener('focus', enter);
  }, []);
  return form;
}
