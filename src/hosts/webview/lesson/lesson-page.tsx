import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { t } from '../../../base/l10n';
import { Banner, Button, Icon } from '../shared/controls';
import { post, useHost } from '../shared/host';
import type { LessonRequest, LessonUpdate } from './protocol';
import { renderStep } from './render-step';

/** One step of the walkthrough at a time, whole at any width. */
export function LessonPage(): JSX.Element | null {
  const [lesson, setLesson] = useState<LessonUpdate>();
  const [problem, setProblem] = useState<{ step: string; message: string }>();
  useHost(setLesson);
  useEffect(returnToLastControl, []);
  const step = lesson?.steps[lesson.at];
  if (!lesson || !step) return null;
  const { steps, at } = lesson;

  const showStep = (index: number): unknown =>
    post<LessonRequest>({ type: 'turnTo', step: steps[index]?.id ?? step.id });
  const press = async ({ target, detail }: MouseEvent): Promise<void> => {
    const link = target instanceof Element && target.closest<HTMLElement>('[data-link]')?.dataset.link;
    if (!link || detail > 1) return;
    setProblem(undefined);
    const message = await post<LessonRequest>({ type: 'press', link });
    if (message) setProblem({ step: step.id, message });
  };

  return (
    <main class="lesson">
      <nav aria-label={t`Steps`}>
        {steps.map(({ id, title, isDone }, index) => (
          <button
            key={id}
            type="button"
            class={isDone ? 'lesson-mark done' : 'lesson-mark'}
            title={title}
            aria-label={isDone ? t`${title}, done` : title}
            aria-current={index === at ? 'step' : undefined}
            onClick={() => showStep(index)}
          >
            {isDone ? <Icon name="check" /> : index + 1}
          </button>
        ))}
      </nav>
      <article key={step.id}>
        <h1>{step.title}</h1>
        {problem?.step === step.id && <Banner tone="error">{problem.message}</Banner>}
        {/* biome-ignore lint/a11y: the clicks are those of the buttons inside. */}
        <div class="lesson-text" onClick={press} dangerouslySetInnerHTML={{ __html: renderStep(lesson.markdown) }} />
      </article>
      <footer>
        <Button label={t`Previous`} icon="arrow-left" disabled={at === 0} onClick={() => showStep(at - 1)} />
        <span class="spacer" role="status">
          <span class="unseen">{step.title} </span>
          {step.isDone && (
            <>
              <Icon name="pass-filled" /> {t`Step done`}
            </>
          )}
        </span>
        <Button
          label={t`Next`}
          icon="arrow-right"
          primary={step.isDone}
          disabled={at === steps.length - 1}
          onClick={() => showStep(at + 1)}
        />
      </footer>
    </main>
  );
}

/** Rearranging the editor takes focus from the page for a moment, after which the last button must be focused again. */
function returnToLastControl(): void {
  let last: HTMLElement | undefined;
  addEventListener('focusin', ({ target }) => {
    if (target instanceof HTMLButtonElement) last = target;
  });
  addEventListener('focus', () => document.activeElement === document.body && last?.focus({ preventScroll: true }));
}
