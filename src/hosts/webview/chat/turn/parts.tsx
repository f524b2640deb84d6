import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { t } from '../../../../base/l10n';
import type { ChatRequest, Variants } from '../../protocol';
import { Banner, Button, IconButton } from '../../shared/controls';
import { useRemembered } from '../../shared/use-remembered';
import { send, showRefusal, useRefusal } from '../send';
import { renderMarkdown } from './render-markdown';

export function Markdown({ text }: { text: string }): JSX.Element {
  const html = useMemo(() => renderMarkdown(text), [text]);
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}

export function BranchSwitch({ variants }: { variants: Variants | undefined }): JSX.Element | null {
  if (!variants) return null;
  const { index, branches } = variants;
  const [shown = '', other = ''] = [branches[index], branches[index - 1] ?? branches[index + 1]];
  const step = (by: number, label: string, icon: string): JSX.Element => {
    const branch = branches[index + by];
    return (
      <IconButton
        label={label}
        icon={icon}
        disabled={!branch}
        onClick={() => branch && send({ type: 'showBranch', branch })}
      />
    );
  };
  return (
    <span class="branch-switch">
      {step(-1, t`Previous branch`, 'chevron-left')}
      {index + 1} / {branches.length}
      {step(1, t`Next branch`, 'chevron-right')}
      <IconButton label={t`Compare`} icon="git-compare" onClick={() => send({ type: 'compare', shown, other })} />
    </span>
  );
}

export function CopyButton({ text }: { text: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    setCopied(await send({ type: 'copy', text }));
    setTimeout(() => setCopied(false), 1500);
  };
  return <IconButton label={isCopied ? t`Copied` : t`Copy`} icon={isCopied ? 'check' : 'copy'} onClick={copy} />;
}

export interface EditorProps {
  /** What has been typed is kept under this key while the page is hidden. */
  id: string;
  label: string;
  initial: string;
  action: string;
  code?: boolean;
  /** If it is refused, the editor stays open and says why. */
  requestFor(text: string): ChatRequest;
  onClose(): void;
}

export function InlineEditor({ id, label, initial, action, code, requestFor, onClose }: EditorProps): JSX.Element {
  const [text = initial, setText] = useRemembered<string>(`text ${id}`);
  const refusal = useRefusal(id);
  const write = (typed: string | undefined): void => {
    if (refusal) showRefusal(undefined);
    setText(typed);
  };
  const close = (): void => {
    write(undefined);
    onClose();
  };
  const submit = async (): Promise<void> => {
    if (await send(requestFor(text), id)) close();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isSubmit =
      event.key === 'Enter' && !event.isComposing && (event.ctrlKey || event.metaKey || (!code && !event.shiftKey));
    if (!isSubmit && event.key !== 'Escape') return;
    event.preventDefault();
    event.stopPropagation();
    if (isSubmit) void submit();
    else close();
  };
  return (
    <div class="inline-editor">
      <label>
        <span class="field-label">{label}</span>
        <textarea
          class={code ? 'code' : ''}
          spellcheck={!code}
          value={text}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      {refusal && <Banner tone="error">{refusal.text}</Banner>}
      <div class="buttons">
        <Button label={action} primary onClick={submit} />
        <Button label={t`Cancel`} onClick={close} />
      </div>
    </div>
  );
}
