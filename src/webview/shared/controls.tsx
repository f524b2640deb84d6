import type { ComponentChildren, JSX } from 'preact';
import type { Tone } from '../protocol';

export function Icon({ name, spin }: { name: string; spin?: boolean }): JSX.Element {
  return <span class={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`} aria-hidden="true" />;
}

interface ButtonProps {
  label: string;
  icon?: string;
  title?: string;
  primary?: boolean;
  disabled?: boolean;
  /** Like `disabled`, for a button that must keep the keyboard while its work is done. */
  busy?: boolean;
  pressed?: boolean;
  onClick(): unknown;
}

export function Button({ label, icon, title, primary, disabled, busy, onClick }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      title={title}
      disabled={disabled}
      aria-disabled={busy || undefined}
      onClick={busy ? undefined : onClick}
    >
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

export function IconButton({ label, icon, disabled, pressed, onClick }: ButtonProps & { icon: string }): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export const toneIcons: Record<Tone, string> = {
  good: 'pass',
  plain: 'circle-slash',
  warning: 'warning',
  error: 'error',
  held: 'debug-pause',
};

export function Banner({
  tone,
  icon,
  children,
}: {
  tone: Tone;
  icon?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : undefined}>
      <Icon name={icon ?? toneIcons[tone]} />
      <div class="banner-body">{children}</div>
    </div>
  );
}
