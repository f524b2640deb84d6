/**
 * The only code in the chat that moves keyboard focus. Focus stays where the user put it. When the focused control goes
 * away, `replacementFor` chooses another. Focus is never taken from another view.
 */

type Find = () => HTMLElement | null | undefined;

/** The focused control and its position, which cannot be looked up once it has left the page. */
interface FocusedControl {
  element: HTMLElement;
  place?: string;
  isAtStop: boolean;
  /** Which of the branch switches it is in, or -1. */
  branchSwitch: number;
}

const atStop = '.place :is(.card.held, .banner.held)';
/** The controls to focus at a stop, in order of preference. Never Approve, which a held-down key would then press. */
const safeControls = ['textarea', '.stepping .primary', '.card-toggle', '.buttons button'];

let focused: FocusedControl | undefined;
let requested: Find | undefined;
let isMouseDown = false;

const find = (selector: string): HTMLElement | null => document.querySelector(selector);
const branchSwitches = (): Element[] => [...document.querySelectorAll('.branch-switch')];

export const questionBox: Find = () => find('.composer textarea');

export function placeNamed(key: string): HTMLElement | null {
  return find(`[data-key="${CSS.escape(key)}"]`);
}

export function editorIn(place: string): HTMLElement | null | undefined {
  return placeNamed(place)?.querySelector('textarea');
}

/** Moves focus at the user's request. The target need not be drawn yet, and the next key or click cancels the move. */
export function moveKeyboard(to: Find): void {
  requested = to;
  restoreFocus();
}

function rememberFocused(element: HTMLElement | null): void {
  focused = element
    ? {
        element,
        place: element.closest<HTMLElement>('[data-key]')?.dataset.key,
        isAtStop: element.closest(atStop) !== null,
        branchSwitch: branchSwitches().findIndex((each) => each.contains(element)),
      }
    : undefined;
}

function hasGone({ element }: FocusedControl): boolean {
  return !element.isConnected || element.matches(':disabled');
}

/** The editor that the control opened, the other branch's switch, the next stop, or else the question box. */
function replacementFor({ place, isAtStop, branchSwitch }: FocusedControl): ReturnType<Find> {
  const near =
    branchSwitches()[branchSwitch]?.querySelector<HTMLElement>('button:enabled') ?? (place && editorIn(place));
  if (near) return near;
  if (!isAtStop) return questionBox();
  // Focus waits for the next stop, so that the user can step by keyboard. Typing still goes to the question box.
  if (find('.chat.running')) return undefined;
  return safeControls.map((control) => find(`${atStop} ${control}`)).find(Boolean) ?? questionBox();
}

function focus(element: ReturnType<Find>): void {
  element?.focus({ preventScroll: true });
  element?.closest('.inline-editor')?.scrollIntoView({ block: 'nearest' });
}

function restoreFocus(): void {
  if (!document.hasFocus()) return;
  const asked = requested?.();
  if (asked) {
    requested = undefined;
    focus(asked);
  } else if (focused && hasGone(focused)) focus(replacementFor(focused));
}

/** A page that regains focus, as when a picker closes, has no focused control, so the last one is focused again. */
function onWindowFocus(): void {
  if (isMouseDown) return;
  if (document.activeElement === document.body) {
    if (!focused) requested ??= questionBox;
    else if (!hasGone(focused)) focused.element.focus({ preventScroll: true });
  }
  restoreFocus();
}

/** Typing outside a field goes to the question box. Otherwise the first space would press the focused button. */
function onKeyDown(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const isShortcut = (ctrlKey || metaKey || altKey) && !event.getModifierState('AltGraph');
  const isText = (key === 'Dead' || /^\S$/u.test(key)) && !isShortcut;
  requested = undefined;
  if (isText && target instanceof Element && !target.matches('textarea, input, select')) focus(questionBox());
}

function onMouseDown({ target }: MouseEvent): void {
  isMouseDown = true;
  requested = undefined;
  rememberFocused(
    target instanceof Element ? target.closest('button, textarea, input, select, summary, a, [tabindex]') : null,
  );
}

export function watchKeyboard(): void {
  const onMouseUp = (): void => {
    isMouseDown = false;
  };
  document.addEventListener('focusin', ({ target }) => rememberFocused(target instanceof HTMLElement ? target : null));
  document.addEventListener('keydown', onKeyDown, true);
  document.addEventListener('mousedown', onMouseDown, true);
  document.addEventListener('mouseup', onMouseUp, true);
  window.addEventListener('blur', onMouseUp);
  window.addEventListener('focus', onWindowFocus);
  new MutationObserver(restoreFocus).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ['disabled'],
  });
  if (document.hasFocus()) onWindowFocus();
}
