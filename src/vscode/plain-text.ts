/** Notifications and input boxes turn `[text](command:…)` into a link. Text from a file or a model must not. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}
