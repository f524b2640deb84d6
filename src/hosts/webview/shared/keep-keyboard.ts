/**
 * A tree of VS Code's learns a moment late that the keyboard has left it, and takes it back if it ends a redraw in that
 * moment. The user cannot leave a field that they have just clicked without a key or a move of the pointer, so if it
 * loses the keyboard with neither, it gets it back.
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
    // The first is ahead of any key. A page in a process of its own ignores it, since the loss is still under way.
    for (const soon of [queueMicrotask, setTimeout]) soon(() => field?.focus());
  });
}

/**
 * VS Code gives a page the keyboard in two steps, as when the palette closes: at once to the frame around it, and by a
 * message to the page. A picker or an editor that has opened in between would lose the keyboard to that message, so
 * the page takes it only from that frame.
 */
export function ignoreLateFocus(): void {
  const take = focus.bind(window);
  // The editor's messages are the page's only way to the frame around it.
  const learnFrame = ({ source }: MessageEvent): void => {
    const frame = source as Window;
    window.focus = (): void => {
      if (frame.document.hasFocus()) take();
      else frame.addEventListener('focus', take, { once: true });
    };
  };
  addEventListener('message', learnFrame, { once: true });
}
