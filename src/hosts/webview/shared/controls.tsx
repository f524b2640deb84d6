import type { ComponentChildren, JSX } from 'preact';
import { type Tone, toneIcons } from '../../../views/tone';

export function Icon({ name, spin }: { name: string; spin?: boolean }): JSX.Element {
  return <span class={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`} aria-hidden="true" />;
}

interface ControlProps {
  label: string;
  disabled?: boolean;
  /** Like `disabled`, but the button keeps focus when pressing it disables it. */
  ariaDisabled?: boolean;
  onClick(): unknown;
}

interface ButtonProps extends ControlProps {
  icon?: string;
  title?: string;
  primary?: boolean;
}

export function Button({ label, icon, title, primary, disabled, ariaDisabled, onClick }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      title={title}
      disabled={disabled}
      aria-disabled={ariaDisabled || undefined}
      onClick={ariaDisabled ? undefined : onClick}
    >
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

export function Link({ label, title, onClick }: Pick<ButtonProps, 'label' | 'title' | 'onClick'>): JSX.Element {
  return (
    <button type="button" class="link" title={title} onClick={onClick}>
      {label}
    </button>
  );
}

interface IconButtonProps extends ControlProps {
  icon: string;
  keys?: string;
  pressed?: boolean;
  /** Draws a bar beside the icon. */
  end?: 'first' | 'last';
}

export function IconButton({
  label,
  icon,
  keys,
  end,
  disabled,
  ariaDisabled,
  pressed,
  onClick,
}: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={end ? `icon-button ${end}` : 'icon-button'}
      title={keys ? `${label} (${keys})` : label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      aria-disabled={ariaDisabled || undefined}
      onClick={ariaDisabled ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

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
