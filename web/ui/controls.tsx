// Small controls, drawn as DSH draws its own. Its package of primitives differs between releases.

import type {
  ButtonHTMLAttributes,
  InputHTMLAttributes,
  ReactNode,
  SelectHTMLAttributes,
  TextareaHTMLAttributes,
} from 'react'
import { useTranslate } from '../locales/index.ts'
import { Icon, type IconName } from './Icon.tsx'
import css from './controls.module.css'

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger'

export function classes(...names: (string | undefined)[]): string {
  return names.filter(Boolean).join(' ')
}

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: IconName
  variant?: 'ghost' | 'outline' | 'primary'
}

/** A disabled one stays focusable, so that the keyboard keeps its place when a press disables it. */
export function Button({
  icon,
  variant = 'ghost',
  className,
  children,
  disabled,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={classes(css.button, className)}
      data-variant={variant}
      aria-disabled={disabled || undefined}
      onClick={disabled ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {icon && <Icon name={icon} size={children ? 14 : 15} />}
      {children}
    </button>
  )
}

export function IconButton({ label, className, ...rest }: ButtonProps & { icon: IconName; label: string }): ReactNode {
  return <Button className={classes(css.square, className)} aria-label={label} title={label} {...rest} />
}

export function Tag({
  tone = 'neutral',
  title,
  children,
}: {
  tone?: Tone
  title?: string
  children: ReactNode
}): ReactNode {
  return (
    <span className={classes(css.toned, css.tag)} data-tone={tone} title={title}>
      {children}
    </span>
  )
}

/** A line of text with the icon of its tone. `info` stands for work in progress. */
export function Note({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const icon = (
    { neutral: undefined, info: 'spinner', success: 'check', warning: 'warning', danger: 'warning' } as const
  )[tone]
  return (
    <span className={classes(css.toned, css.note)} data-tone={tone}>
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </span>
  )
}

export function Failure({ reason }: { reason: string | undefined }): ReactNode {
  const t = useTranslate()
  return reason === undefined ? null : (
    <div role="alert">
      <Note tone="danger">{t('failure', { reason })}</Note>
    </div>
  )
}

/** Stands where something that is being read will be. */
export function Pending({ error }: { error: string | undefined }): ReactNode {
  const t = useTranslate()
  return <Empty>{error === undefined ? <Note tone="info">{t('loading')}</Note> : <Failure reason={error} />}</Empty>
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <div className={css.empty}>{children}</div>
}

export function Switch({
  checked,
  onToggle,
  ...rest
}: ButtonHTMLAttributes<HTMLButtonElement> & { checked: boolean; onToggle(on: boolean): void }): ReactNode {
  return (
    <button
      type="button"
      role="switch"
      className={css.switch}
      aria-checked={checked}
      onClick={() => onToggle(!checked)}
      {...rest}
    />
  )
}

export function Input({ className, ...rest }: InputHTMLAttributes<HTMLInputElement>): ReactNode {
  return <input className={classes(css.input, className)} autoComplete="off" spellCheck={false} {...rest} />
}

export function TextArea(props: TextareaHTMLAttributes<HTMLTextAreaElement>): ReactNode {
  return <textarea className={classes(css.input, css.textarea)} {...props} />
}

export function Select({
  options,
  ...rest
}: SelectHTMLAttributes<HTMLSelectElement> & { options: [value: string, label: string][] }): ReactNode {
  return (
    <span className={css.select}>
      <select className={css.input} {...rest}>
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <Icon name="chevron" size={12} />
    </span>
  )
}

/** Conversation text, as it is. It scrolls, so the keyboard must reach it. */
export function Verbatim({ label, tall, children }: { label: string; tall?: boolean; children: ReactNode }): ReactNode {
  return (
    <pre className={css.verbatim} data-tall={tall} role="group" aria-label={label} tabIndex={0}>
      {children}
    </pre>
  )
}
