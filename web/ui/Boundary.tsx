import { Component, type ContextType, type ReactNode } from 'react'
import { reasonOf } from '../api.ts'
import { TranslateContext } from '../locales/index.ts'
import { reloadAll } from '../store/conversation.ts'
import { Button } from './controls.tsx'

/** Confines a view's failure to the view. */
export class Boundary extends Component<{ children: ReactNode }, { failure?: string }> {
  static override contextType = TranslateContext
  declare context: ContextType<typeof TranslateContext>
  override state: { failure?: string } = {}

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: reasonOf(error) }
  }

  readonly #retry = (): void => {
    reloadAll()
    this.setState({ failure: undefined })
  }

  override render(): ReactNode {
    if (this.state.failure === undefined) return this.props.children
    return (
      <Button icon="warning" title={this.state.failure} onClick={this.#retry}>
        {this.context('view.failed')}
      </Button>
    )
  }
}
