/**
 * A VS Code tree notices late that it has lost focus, and takes focus back if it finishes a redraw meanwhile. So a
 * clicked field is focused again if it loses focus before any key is pressed or the pointer leaves the page.
 */
export function keepKeyboardInClickedField(): void {
  let clicked: HTMLElement | null = null;
  const release = (): void => {
    clicked = null;
  };
  addEventListener('pointerdown', ({ target }) => {
    clicked = target instanceof Element ? target.closest('textarea, input') : null;
  });
  addEventListener('keydown', release, { capture: true });
  document.documentElement.addEventListener('pointerleave', release);
  addEventListener('blur', () => {
    const field = clicked;
    release();
    // The microtask runs before any key event. The timeout is for a page in its own process, which ignores the first.
    for (const soon of [queueMicrotask, setTimeout]) soon(() => field?.focus());
  });
}

/**
 * VS Code focuses a page in two steps, as when the palette closes: first the enclosing frame, then the page by a
 * message. That message would take focus from a picker or an editor that opened in between, so the page takes focus
 * only once the enclosing frame has it.
 */
export function ignoreLateFocus(): void {
  const take = focus.bind(window);
  // The source of the editor's messages is the page's only reference to the enclosing frame.
  const learnFrame = ({ source }: MessageEvent): void => {
    const frame = source as Window;
    window.focus = (): void => {
      if (frame.document.hasFocus()) take();
      else frame.addEventListener('focus', take, { once: true });
    };
  };
  addEventListener('message', learnFrame, { once: true });
}
