/**
 * Scrolls one box until an element is in sight, clear of its scroll padding. `scrollIntoView` would also scroll the
 * editor's own frames round the page.
 */
export function reveal(box: Element | null, element: Element | null | undefined, centres = false): void {
  if (!box || !element) return;
  const [frame, item] = [box.getBoundingClientRect(), element.getBoundingClientRect()];
  const { scrollPaddingTop, scrollPaddingLeft } = getComputedStyle(box);
  const [top, left] = [Number.parseFloat(scrollPaddingTop) || 0, Number.parseFloat(scrollPaddingLeft) || 0];
  const [above, below] = [item.top - frame.top - top, item.bottom - frame.top - box.clientHeight];
  const down = shortestMove(above, below);
  box.scrollTop += centres && down !== 0 ? Math.min(above, (above + below) / 2) : down;
  box.scrollLeft += shortestMove(item.left - frame.left - left, item.right - frame.left - box.clientWidth);
}

/** If the element is larger than the box, its start is shown. */
function shortestMove(toStart: number, toEnd: number): number {
  return Math.min(toStart, Math.max(toEnd, 0));
}
